# Installs coreplan in each way that the manual gives.
# The builds are unoptimised, and share target/.
PATH=$(scripts/setup python)
pytest -m install tests/e2e/test_install.py
