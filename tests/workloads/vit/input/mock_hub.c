#include "tests/workloads/vit/input/mock_hub.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <unistd.h>

static char *etag_of(const char *bytes, size_t size, bool weights) {
    g_autoptr(GString) hashed = g_string_new(NULL);
    if (!weights) {
        g_string_printf(hashed, "blob %zu", size);
        g_string_append_c(hashed, '\0');
    }
    g_string_append_len(hashed, bytes, (gssize)size);
    return g_compute_checksum_for_data(weights ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1,
                                       (const guchar *)hashed->str, hashed->len);
}

static void respond(int client, int status, const char *headers, const char *body, size_t announced,
                    size_t sent) {
    g_autoptr(GString) response = g_string_new(NULL);
    g_string_printf(response, "HTTP/1.1 %d -\r\n%sContent-Length: %zu\r\nConnection: close\r\n\r\n",
                    status, headers, announced);
    g_string_append_len(response, body, (gssize)sent);
    send(client, response->str, response->len, MSG_NOSIGNAL);
}

static void send_contents(mock_server *server, int client, char *bytes, size_t size, size_t start,
                          bool weights) {
    mock_mood mood = server->hub->mood;
    server->downloads++;
    if (mood == (weights ? MOCK_CORRUPTS : MOCK_CORRUPTS_JSON)) {
        bytes[size - 1] ^= 1;
    }
    start = mood == MOCK_IGNORES_RANGES ? 0 : start;
    bool half = weights && (mood == MOCK_BREAKS_OFF || mood == MOCK_STALLS);
    size_t end = weights && mood == MOCK_STUTTERS ? MIN(start + size / 4 + 1, size) : size;
    end = half ? MAX(start, size / 2) : end;
    g_autofree char *range =
        g_strdup_printf("Content-Range: bytes %zu-%zu/%zu\r\n", start, size - 1, size);
    server->bytes += end - start;
    respond(client, start ? 206 : 200, start ? range : "ETag: \"storage\"\r\n", bytes + start,
            size - start, end - start);
    if (half && mood == MOCK_STALLS) {
        char byte = 0;
        recv(client, &byte, 1, 0);
    }
}

static void send_file(mock_server *server, int client, const char *method, const char *target,
                      size_t start) {
    const mock_hub *hub = server->hub;
    const char *file = strrchr(target, '/') + 1;
    bool weights = g_str_has_suffix(file, ".safetensors");
    g_autofree char *path = g_build_filename("model", file, NULL);
    g_autoptr(GString) headers = g_string_new(NULL);
    g_string_printf(headers, "X-Repo-Commit: %s\r\n", hub->commit);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, NULL)) {
        respond(client, 404, headers->str, "", 0, 0);
        return;
    }
    g_autofree char *etag = etag_of(bytes, size, weights);
    if (g_str_has_prefix(target, "/owner/name/resolve/")) {
        if (weights) {
            g_string_append_printf(headers, "X-Linked-Etag: \"%s\"\r\nX-Linked-Size: %zu\r\n", etag,
                                   size);
        }
        g_string_append_printf(headers, "Location: %s/contents/%s\r\n",
                               weights ? hub->storage.url : "", file);
        respond(client, 302, headers->str, "Moved", 5, strcmp(method, "GET") == 0 ? 5 : 0);
    } else if (!g_str_has_prefix(target, "/contents/")) {
        respond(client, 401, "", "", 0, 0);
    } else if (strcmp(method, "GET") == 0) {
        send_contents(server, client, bytes, size, start, weights);
    } else {
        g_string_append_printf(headers, "ETag: W/\"%s\"\r\n", etag);
        respond(client, 200, headers->str, "", size, 0);
    }
}

static void answer(mock_server *server, int client) {
    char request[4096] = "";
    for (size_t size = 0; !strstr(request, "\r\n\r\n");) {
        ssize_t count = recv(client, request + size, sizeof request - 1 - size, 0);
        if (count <= 0) {
            return;
        }
        size += (size_t)count;
    }
    bool token = strstr(request, "Authorization: Bearer " MOCK_TOKEN "\r\n");
    server->requests++;
    server->tokens += strstr(request, MOCK_TOKEN) != NULL;
    mock_mood mood = server->hub->mood;
    g_auto(GStrv) words = g_strsplit(request, " ", 3);
    if (mood == MOCK_UNAVAILABLE) {
        respond(client, 503, "", "", 0, 0);
    } else if (mood == MOCK_LIMITS_ONCE) {
        server->hub->mood = MOCK_HEALTHY;
        respond(client, 429, "RateLimit: \"resolvers\";r=0;t=1\r\n", "", 0, 0);
    } else if (mood == MOCK_LIMITS_FOR_A_DAY) {
        respond(client, 429, "Retry-After: 86400\r\n", "", 0, 0);
    } else if (mood == MOCK_PRIVATE && server == &server->hub->front && !token) {
        respond(client, 401, "", "", 0, 0);
    } else if (mood != MOCK_HANGS_UP) {
        const char *range = strstr(request, "Range: bytes=");
        send_file(server, client, words[0], words[1],
                  range ? g_ascii_strtoull(strchr(range, '=') + 1, NULL, 10) : 0);
    }
}

static void *serve(void *pointer) {
    mock_server *server = pointer;
    for (int client = 0; (client = accept(server->listener, NULL, NULL)) >= 0; close(client)) {
        answer(server, client);
    }
    return NULL;
}

static void start(mock_hub *hub, mock_server *server) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    server->hub = hub;
    server->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(server->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(server->listener, 8) != 0 ||
        getsockname(server->listener, (struct sockaddr *)&address, &size) != 0) {
        g_error("cannot listen on loopback");
    }
    server->url = g_strdup_printf("http://127.0.0.1:%d", ntohs(address.sin_port));
    server->thread = g_thread_new("mock hub", serve, server);
}

static void stop(mock_server *server) {
    shutdown(server->listener, SHUT_RDWR);
    g_thread_join(server->thread);
    close(server->listener);
    g_free(server->url);
}

void mock_hub_start(mock_hub *hub) {
    hub->commit = MOCK_COMMIT;
    start(hub, &hub->storage);
    start(hub, &hub->front);
}

void mock_hub_stop(mock_hub *hub) {
    stop(&hub->front);
    stop(&hub->storage);
}
