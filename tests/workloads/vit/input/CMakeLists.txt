faultline_test(vit-input
  SOURCES checkpoint.c hub.c images.c labels.c mock_hub.c pixels.c safetensors.c scratch.c
  LIBRARIES fl_vit_input)
