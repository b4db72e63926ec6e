pkg_check_modules(vit_input REQUIRED IMPORTED_TARGET libcurl libjpeg libpng libexif)

add_library(fl_vit_input STATIC
  checkpoint.c
  classes.c
  decode.c
  description.c
  members.c
  hub.c
  hub_blob.c
  hub_http.c
  hub_settings.c
  images.c
  labels.c
  listing.c
  names.c
  parts.c
  preprocess.c
  resample.c
  safetensors.c
  source.c
  synthetic.c
  timm.c
  transformers.c)
target_link_libraries(fl_vit_input PUBLIC fl_harness PRIVATE PkgConfig::vit_input)

# These loops need the vectoriser, and a fused multiply-add would change Pillow's weights.
set_source_files_properties(resample.c safetensors.c PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=off")
