# Each folder below is a suite with a config of its own.
name: suites
