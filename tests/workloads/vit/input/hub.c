#include "tests/workloads/vit/input/mock_hub.h"
#include "tests/workloads/vit/input/scratch.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define NAME "owner/name"
#define REPOSITORY "home/hub/models--owner--name/"
#define WEIGHTS REPOSITORY "snapshots/" MOCK_COMMIT "/model.safetensors"

static mock_hub hub;

static void set_up(void) {
    enter_scratch();
    put_model("trained");
    mock_hub_start(&hub);
    g_setenv("HF_ENDPOINT", hub.front.url, TRUE);
    g_setenv("HF_HUB_ETAG_TIMEOUT", "1500000000", TRUE);
    g_unsetenv("HF_HUB_OFFLINE");
}

static void tear_down(void) {
    mock_hub_stop(&hub);
    leave_scratch();
}

TestSuite(hub, .init = set_up, .fini = tear_down);

static size_t count_files(const char *pattern) {
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void expect_commit(const char *commit) {
    g_autoptr(GBytes) reference = contents_of(REPOSITORY "refs/main");
    cr_expect_str_eq(g_bytes_get_data(reference, NULL), commit);
}

Test(hub, a_download_is_laid_out_as_huggingface_hub_does_and_made_once) {
    fl_checkpoint_close(must_open(NAME));
    fl_checkpoint_close(must_open(NAME));
    cr_expect_eq(hub.front.downloads + hub.storage.downloads, 3);
    expect_commit(MOCK_COMMIT);
    g_autoptr(GBytes) original = contents_of("model/model.safetensors");
    g_autoptr(GBytes) cached = contents_of(WEIGHTS);
    cr_expect(g_bytes_equal(original, cached));
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, original);
    g_autofree char *blob = g_strconcat("../../blobs/", hash, NULL);
    g_autofree char *target = g_file_read_link(WEIGHTS, NULL);
    cr_expect_str_eq(target, blob);
    cr_expect_eq(count_files(REPOSITORY "blobs/*"), 3);
    cr_expect_eq(count_files("home/hub/.locks/models--owner--name/*.lock"), 3);
}

Test(hub, the_cache_serves_when_the_hub_cannot) {
    hub.mood = MOCK_HANGS_UP;
    expect_refusal(NAME, FL_CANNOT_RUN, "not in the hub cache");
    hub.mood = MOCK_UNAVAILABLE;
    expect_refusal(NAME, FL_CANNOT_RUN, "503");
    const mock_mood moods[] = {MOCK_HEALTHY, MOCK_HANGS_UP, MOCK_UNAVAILABLE, MOCK_PRIVATE};
    for (size_t i = 0; i < G_N_ELEMENTS(moods); i++) {
        hub.mood = moods[i];
        fl_checkpoint_close(must_open(NAME));
    }
}

Test(hub, a_short_limit_on_requests_is_waited_out_unless_the_cache_can_serve) {
    hub.mood = MOCK_LIMITS_FOR_A_DAY;
    expect_refusal(NAME, FL_CANNOT_RUN, "429");
    cr_expect_eq(hub.front.requests, 1);
    hub.mood = MOCK_LIMITS_ONCE;
    fl_checkpoint_close(must_open(NAME));
    const int requests = hub.front.requests;
    hub.mood = MOCK_LIMITS_ONCE;
    fl_checkpoint_close(must_open(NAME));
    cr_expect_eq(hub.front.requests, requests + 1);
}

Test(hub, offline_nothing_is_requested) {
    fl_checkpoint_close(must_open(NAME));
    int requests = hub.front.requests;
    g_setenv("HF_HUB_OFFLINE", "Yes", TRUE);
    fl_checkpoint_close(must_open(NAME));
    expect_refusal("owner/other", FL_CANNOT_RUN, "HF_HUB_OFFLINE");
    cr_expect_eq(hub.front.requests, requests);
}

Test(hub, a_bad_download_leaves_no_blob) {
    hub.mood = MOCK_CORRUPTS_JSON;
    expect_refusal(NAME, FL_CANNOT_RUN, "does not match its hash");
    cr_expect_eq(count_files(REPOSITORY "blobs/*"), 0);
    hub.mood = MOCK_CORRUPTS;
    expect_refusal(NAME, FL_CANNOT_RUN, "download of model.safetensors failed");
    cr_expect_eq(count_files(REPOSITORY "blobs/*"), 1);
    hub.mood = MOCK_HEALTHY;
    fl_checkpoint_close(must_open(NAME));
}

/* Downloads the weights, and returns how many times their size the storage has sent in all. */
static double finish_download(mock_mood mood) {
    hub.mood = mood;
    fl_checkpoint_close(must_open(NAME));
    g_autoptr(GBytes) original = contents_of("model/model.safetensors");
    g_autoptr(GBytes) cached = contents_of(WEIGHTS);
    cr_expect(g_bytes_equal(original, cached));
    cr_expect_eq(count_files(REPOSITORY "blobs/*.incomplete"), 0);
    return (double)hub.storage.bytes / (double)g_bytes_get_size(original);
}

/* Returns the path of the half that arrived. */
static char *break_off(void) {
    hub.mood = MOCK_BREAKS_OFF;
    expect_refusal(NAME, FL_CANNOT_RUN, "the same command resumes it");
    cr_expect_eq(count_files(WEIGHTS), 0);
    glob_t found;
    cr_assert_eq(glob(REPOSITORY "blobs/*.incomplete", 0, NULL, &found), 0);
    char *path = g_strdup(found.gl_pathv[0]);
    globfree(&found);
    return path;
}

Test(hub, a_download_that_broke_off_resumes_on_the_next_run) {
    g_free(break_off());
    cr_expect_eq(finish_download(MOCK_HEALTHY), 1);
}

Test(hub, a_connection_that_keeps_dropping_brings_each_byte_once) {
    cr_expect_eq(finish_download(MOCK_STUTTERS), 1);
    cr_expect_eq(hub.storage.downloads, 4);
}

Test(hub, a_mirror_that_cannot_resume_sends_the_whole_file_again) {
    g_free(break_off());
    cr_expect_eq(finish_download(MOCK_IGNORES_RANGES), 1.5);
}

Test(hub, a_part_that_was_damaged_on_disk_is_fetched_again) {
    g_autofree char *part = break_off();
    g_autoptr(GBytes) half = contents_of(part);
    cr_assert(truncate(part, 0) == 0 && truncate(part, (off_t)g_bytes_get_size(half)) == 0);
    cr_expect_eq(finish_download(MOCK_HEALTHY), 2);
}

Test(hub, a_whole_part_needs_no_request) {
    g_autofree char *part = break_off();
    put_copy(part, "model/model.safetensors");
    cr_expect_eq(finish_download(MOCK_HEALTHY), 0.5);
}

Test(hub, a_stalled_download_times_out) {
    fl_checkpoint_close(must_open(NAME));
    cr_assert(truncate(WEIGHTS, 0) == 0 && unlink(WEIGHTS) == 0);
    g_setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1", TRUE);
    hub.mood = MOCK_STALLS;
    expect_refusal(NAME, FL_CANNOT_RUN, "Timeout");
}

Test(hub, a_full_disk_is_reported_and_leaves_no_blob) {
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit = {20000, 20000};
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
    expect_refusal(NAME, FL_CANNOT_RUN, "cannot write");
    cr_expect_eq(count_files(REPOSITORY "blobs/*"), 1);
}

Test(hub, deleting_a_cut_file_from_the_cache_repairs_it) {
    fl_checkpoint_close(must_open(NAME));
    cr_assert_eq(truncate(WEIGHTS, 50000), 0);
    expect_refusal(NAME, FL_BAD_INPUT, WEIGHTS ": is cut short");
    unlink(WEIGHTS);
    fl_checkpoint_close(must_open(NAME));
}

Test(hub, a_failed_update_keeps_the_cached_commit) {
    fl_checkpoint_close(must_open(NAME));
    put_model("deit-distilled");
    hub.commit = MOCK_NEXT_COMMIT;
    hub.mood = MOCK_BREAKS_OFF;
    expect_refusal(NAME, FL_CANNOT_RUN, "failed");
    expect_commit(MOCK_COMMIT);
    hub.mood = MOCK_HEALTHY;
    fl_checkpoint_close(must_open(NAME));
    expect_commit(MOCK_NEXT_COMMIT);
}

Test(hub, the_token_goes_to_the_endpoint_alone) {
    hub.mood = MOCK_PRIVATE;
    expect_refusal(NAME, FL_BAD_INPUT, "HF_TOKEN");
    put("home/token", MOCK_TOKEN "\r\n", -1);
    g_setenv("HF_TOKEN", "hf_wrong", TRUE);
    expect_refusal(NAME, FL_BAD_INPUT, "401");
    cr_expect_null(strstr(error.message, "hf_wrong"));
    g_unsetenv("HF_TOKEN");
    fl_checkpoint_close(must_open(NAME));
    cr_expect_eq(hub.storage.downloads, 1);
    cr_expect_eq(hub.storage.tokens, 0);
}

Test(hub, an_unknown_or_pickled_repository_is_bad_input) {
    expect_refusal("owner/other", FL_BAD_INPUT, "check the name");
    rename("model/model.safetensors", "model/pytorch_model.bin");
    expect_refusal(NAME, FL_BAD_INPUT, "hf download owner/name");
    cr_expect_eq(count_files(REPOSITORY "blobs/*"), 1);
}

Test(hub, a_commit_that_is_no_hash_never_becomes_a_path) {
    hub.commit = "../../elsewhere";
    expect_refusal(NAME, FL_CANNOT_RUN, "names no commit");
}

Test(hub, the_variables_choose_the_cache_in_their_order) {
    static const char *const cases[][3] = {
        {"XDG_CACHE_HOME", "a", "a/huggingface/hub/models--*"},
        {"HF_HOME", "b", "b/hub/models--*"},
        {"HF_HUB_CACHE", "c", "c/models--*"},
        {"HF_HUB_CACHE", "d/$HF_HOME/${HF_HOME}$FL_UNSET", "d/b/b$FL_UNSET/models--*"},
    };
    g_unsetenv("HF_HOME");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv(cases[i][0], cases[i][1], TRUE);
        fl_checkpoint_close(must_open(NAME));
        cr_expect_eq(count_files(cases[i][2]), 1, "%s", cases[i][0]);
    }
}
