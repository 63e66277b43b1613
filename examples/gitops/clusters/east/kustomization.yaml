resources:
  - ../../base
