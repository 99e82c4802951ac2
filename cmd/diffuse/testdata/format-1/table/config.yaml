seed: 0
data:
  file: '-'
  ink: auto
  jitter: 0.1
  holdout: 0.2
  normalize: true
objective:
  parameterization: v
  loss: simple
  time_sampling: auto
  snr_cap: 5
schedule:
  name: shifted-cosine
  file: /data/levels.csv
  timesteps: 1000
  eta: 1
  shift: 0.08
  noise_min: 0.002
  noise_max: 20
  beta_start: null
  beta_end: null
  zero_terminal_snr: false
model:
  width: 5
  depth: 2
  frequencies: 3
  max_frequency: 150
  skip: false
  conditional: true
train:
  steps: 50
  batch_size: 32
  learning_rate: 0.004
  weight_decay: 0
  ema: 0.999
  label_dropout: 0.1
  snapshots: 2
sample:
  sampler: dpmpp
  steps: null
  eta: null
  guidance: 1
