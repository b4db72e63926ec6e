#include "predictor/learning/tasks.h"

typedef struct {
    fl_task_runner *run;
    GAsyncQueue *finished;
    gint stopped;    /* atomic */
    fl_error *error; /* filled by whoever stops the work */
} pool_state;

static void stop(pool_state *pool, const fl_error *error) {
    if (g_atomic_int_compare_and_exchange(&pool->stopped, false, true)) {
        *pool->error = *error;
    }
}

static void work(void *task, void *context) {
    pool_state *pool = context;
    fl_error error;
    if (!g_atomic_int_get(&pool->stopped) && !pool->run(task, &error)) {
        stop(pool, &error);
    }
    g_async_queue_push(pool->finished, task);
}

bool fl_run_tasks(GArray *tasks, fl_task_runner *run, const fl_study_request *request,
                  fl_error *error) {
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    pool_state pool = {run, finished, false, error};
    GThreadPool *threads =
        g_thread_pool_new(work, &pool, (gint)MIN(request->jobs, tasks->len), false, NULL);
    size_t total = 0;
    for (size_t i = 0; i < tasks->len; i++) {
        fl_task_cost *task = (void *)(tasks->data + i * g_array_get_element_size(tasks));
        total += *task;
        g_thread_pool_push(threads, task, NULL);
    }
    for (size_t done = 0; done < total;) {
        const fl_task_cost *task = g_async_queue_timeout_pop(finished, G_USEC_PER_SEC / 10);
        done += task ? *task : 0;
        if (request->progress && !request->progress(request->context, done, total)) {
            stop(&pool, &(fl_error){FL_CANNOT_RUN, "training was interrupted"});
        }
    }
    g_thread_pool_free(threads, false, true);
    return !pool.stopped;
}
