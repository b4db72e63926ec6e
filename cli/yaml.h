/* A suite's text as one YAML document, within limits on its nesting, keys and anchors. */
#pragma once

#include "cli/settings.h"

#include <libfyaml.h>

/* Takes the document's root, which is NULL if there is none, and lives during the call. */
typedef bool fl_yaml_visitor(void *context, struct fy_node *root);

/* Fails with FL_BAD_INPUT, naming a line of `place`'s file, or because `visit` does. */
bool fl_read_yaml(const char *text, size_t length, const fl_layer *place, fl_yaml_visitor *visit,
                  void *context, fl_error *error);

/* From 1. Only scalars know their place, so a collection has that of its first one. */
int fl_yaml_line(struct fy_node *node, int otherwise);
