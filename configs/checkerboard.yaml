# Sharp edges and a known entropy (ln 32 nats): a test of the likelihood.
data:
  name: checkerboard
