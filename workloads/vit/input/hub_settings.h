/* The environment variables of huggingface_hub, with its order of precedence and its defaults. */
#pragma once

#include <stdbool.h>

typedef struct {
    char *cache;
    char *endpoint; /* without a final slash */
    char *token;    /* or NULL */
    char *ca_file;  /* or NULL */
    char *ca_folder;
    bool offline;
    long head_seconds;  /* for a whole request for metadata */
    long stall_seconds; /* for a download that receives nothing */
} fl_hub_settings;

void fl_hub_settings_read(fl_hub_settings *settings);
void fl_hub_settings_clear(fl_hub_settings *settings);
