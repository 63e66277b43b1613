apiVersion: v1
name: coreplan
version: 0.1.0
type: postrenderer/v1
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: coreplan
      args: [filter]
