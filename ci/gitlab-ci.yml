# Gates merge requests that backport LLVM fixes. Include it in .gitlab-ci.yml.
pycheck-gate:
  image: python:3.15
  timeout: 3h
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_LABELS =~ /backport/
  variables:
    # Anything that pip takes: a folder of this repository, a wheel, or a git URL with a commit.
    PYCHECK_PACKAGE: ./third_party/pycheck
    GIT_DEPTH: "0" # the history, to find where the branch began and what it may lack
    PYCHECK_HOME: $CI_PROJECT_DIR/.cache/pycheck
    CCACHE_DIR: $CI_PROJECT_DIR/.cache/ccache
  cache:
    key: pycheck
    when: always
    # Pins, and the parts of builds. The folder of full builds is too large: ccache fills it again.
    paths:
      - .cache/ccache
      - .cache/pycheck/builds-1
      - .cache/pycheck/source-v1/objects
      - .cache/pycheck/source-v1/tables
  before_script:
    - apt-get update
    - apt-get install -y --no-install-recommends cmake ninja-build clang lld ccache
    - pip install "$PYCHECK_PACKAGE"
  script:
    - >-
      pycheck gate --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      --candidate "$CI_MERGE_REQUEST_DIFF_BASE_SHA..$CI_COMMIT_SHA"
      --markdown gate.md --junit gate.xml --json gate.json
  artifacts:
    when: always
    reports:
      junit: gate.xml
    paths:
      - gate.md
      - gate.json
      - .cache/pycheck/source-v1/logs
