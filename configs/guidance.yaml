# A conditional model, for classifier-free guidance: try sample --class 0 --guidance 3.
# The classes overlap, so guidance has something to do: it pushes a class away from its neighbours.
data:
  mixture:
    - {mean: [0, 1], std: 0.7, label: "0"}
    - {mean: [-0.866, -0.5], std: 0.7, label: "1"}
    - {mean: [0.866, -0.5], std: 0.7, label: "2"}
model:
  conditional: true
