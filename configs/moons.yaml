# The defaults on two half circles: the place to start.
data:
  name: moons
