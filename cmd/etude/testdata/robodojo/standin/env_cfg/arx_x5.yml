config_name: arx_x5
config: {camera: camera_config}
observation:
  vision:
    depth: false # as in RoboDojo, it needs the cameras' annotators too
    intrinsic_matrix: false
    extrinsic_matrix: false
