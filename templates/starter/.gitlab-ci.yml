# Set the CI/CD variable SLUICE_SOURCE first: see ci/install-sluice.sh.
sluice:
  image: golang:1.26
  before_script:
    - sh ci/install-sluice.sh /usr/local/bin
  script:
    - sluice check . --strict
    - sluice test . --junit junit.xml
    - sluice build . -o bin
    - sluice image pipelines/sales.yaml -o bin/sales.tar
  artifacts:
    when: always
    paths: [bin/]
    reports:
      junit: junit.xml
