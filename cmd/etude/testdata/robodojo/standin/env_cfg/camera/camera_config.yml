annotator:
  cam_head:
    rgb_capture: {type: rgb}
  cam_left_wrist:
    rgb_capture: {type: rgb}
  cam_right_wrist:
    rgb_capture: {type: rgb}
