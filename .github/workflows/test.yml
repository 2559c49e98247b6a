name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    # As root on Debian, ./test installs the servers that it needs. The disk faults mount a file system of their own.
    container:
      image: debian:12
      options: --init --privileged --volume /dev:/dev
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git maven openjdk-17-jdk-headless procps
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
      - run: ./test
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: "**/target/*-reports"

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      matrix:
        java: [17, 25]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
          cache: maven
      - run: ./test package
      - run: ./test sample
