# yaml-language-server: $schema=sluice.schema.json
# What all definitions share. A file in environments/ changes these values at run time.
version: 1
params:
  data: {default: "${PROJECT_HOME}/data", description: The folder of the input files.}
  out: {default: "${PROJECT_HOME}/out", description: The folder of the results.}
