# For teaching: predict the clean point, with the simple loss.
# The six teaching presets differ in their objective alone.
data:
  name: moons
  normalize: false # so the textbook identities hold on what predict prints
objective:
  parameterization: x0
  loss: simple
schedule: # gentler than the default: a plain x0 network cannot copy its input finely enough for very low noise
  noise_min: 0.03
  shift: 0.3
