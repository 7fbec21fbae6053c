version: 1
description: Trial runs on the sample data, kept apart from other results.
params:
  out: ${PROJECT_HOME}/out/development
