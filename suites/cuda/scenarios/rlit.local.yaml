# Each program shows one way to end well or badly, and expects the tracer's verdict on it.
requires: [gpu, cupti]
