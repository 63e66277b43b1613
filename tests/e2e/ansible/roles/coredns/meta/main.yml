dependencies:
  - role: base
