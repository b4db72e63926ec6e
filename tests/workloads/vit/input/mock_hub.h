/* A hub on loopback that serves the files in ./model as owner/name. Like the real one, it sends
 * small files through a redirect of its own, and weights through one to another server. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

#define MOCK_TOKEN "hf_mocktoken"
#define MOCK_COMMIT "1111111111111111111111111111111111111111"
#define MOCK_NEXT_COMMIT "2222222222222222222222222222222222222222"

typedef enum {
    MOCK_HEALTHY,
    MOCK_BREAKS_OFF, /* these five befall the weights; this one always in their middle */
    MOCK_STALLS,
    MOCK_STUTTERS, /* each connection brings a quarter */
    MOCK_IGNORES_RANGES,
    MOCK_CORRUPTS,
    MOCK_CORRUPTS_JSON,
    MOCK_UNAVAILABLE,
    MOCK_LIMITS_ONCE, /* and is then healthy */
    MOCK_LIMITS_FOR_A_DAY,
    MOCK_PRIVATE,
    MOCK_HANGS_UP,
} mock_mood;

typedef struct mock_hub mock_hub;

typedef struct {
    mock_hub *hub;
    int listener;
    char *url;
    GThread *thread;
    atomic_int requests;
    atomic_int downloads;
    atomic_size_t bytes; /* of files' contents */
    atomic_int tokens;   /* requests that held MOCK_TOKEN */
} mock_server;

struct mock_hub {
    mock_server front;
    mock_server storage;
    _Atomic mock_mood mood;
    const char *_Atomic commit;
};

void mock_hub_start(mock_hub *hub);
void mock_hub_stop(mock_hub *hub);
