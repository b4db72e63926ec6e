#include "tests/robustness/program.h"
#include "tests/workloads/vit/input/mock_hub.h"

#include <sys/wait.h>

#define VERIFY_FROM_HUB "verify model:owner/name --images images --device cpu -j 1 "

PROGRAM_SUITE(token);

/* grep's exit status: 0 if a file in the scratch folder holds the words, and 1 if none does. */
static int search_files(const char *words) {
    int status = 0;
    cr_assert(g_spawn_sync(NULL, (char *[]){"grep", "-rqF", (char *)words, ".", NULL}, NULL,
                           G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL));
    return WEXITSTATUS(status);
}

Test(token, reaches_no_message_no_file_and_no_other_server) {
    mock_hub hub = {.mood = MOCK_BREAKS_OFF};
    mock_hub_start(&hub);
    g_unsetenv("HF_HUB_OFFLINE");
    g_unsetenv("HF_HUB_DISABLE_IMPLICIT_TOKEN");
    g_setenv("no_proxy", "*", true);
    g_setenv("HF_HUB_CACHE", "cache", true);
    g_setenv("HF_ENDPOINT", hub.front.url, true);
    g_setenv("HF_TOKEN", MOCK_TOKEN, true);
    g_free(output_of(3, VERIFY_FROM_HUB ">broken.log 2>&1"));
    hub.mood = MOCK_PRIVATE;
    g_free(output_of(0, VERIFY_FROM_HUB "--json >whole.log 2>&1"));
    g_free(output_of(0, "report results.h5 --format html -o report.html"));
    mock_hub_stop(&hub);

    cr_expect_eq(hub.front.tokens, hub.front.requests);
    cr_expect(hub.storage.downloads > 1 && hub.storage.tokens == 0);
    cr_expect_eq(search_files("the same command resumes it"), 0);
    cr_expect_eq(search_files(MOCK_TOKEN), 1);
}
