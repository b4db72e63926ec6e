#include "harness/stepped/machine.h"

#include "harness/stepped/crash.h"

enum {
    MOST_ALARMS = 3
};

bool fl_machine_open(fl_machine *machine, const fl_problem *problem, fl_device *device,
                     fl_guard guard, bool for_trials, fl_error *error) {
    *machine = (fl_machine){.guard = guard, .for_trials = for_trials, .step_limit = SIZE_MAX};
    const unsigned working = FL_LIVE | FL_SCRATCHES;
    const unsigned roles = working | (guard == FL_BY_INVARIANT ? FL_INVARIANT_DATA : 0);
    machine->primary = fl_instance_new(problem, device, roles, for_trials, error);
    if (!machine->primary || guard == FL_UNGUARDED) {
        return machine->primary != NULL;
    }
    machine->snapshot = fl_instance_new(problem, device, FL_CARRIED, for_trials, error);
    if (!machine->snapshot || guard == FL_BY_INVARIANT) {
        return machine->snapshot != NULL;
    }
    machine->twin = fl_instance_new(problem, device, working, for_trials, error);
    return machine->twin != NULL;
}

void fl_machine_close(fl_machine *machine) {
    g_clear_pointer(&machine->primary, fl_instance_free);
    g_clear_pointer(&machine->twin, fl_instance_free);
    g_clear_pointer(&machine->snapshot, fl_instance_free);
}

static void deliver(fl_instance *instance, fl_upset *upset) {
    if (upset && !upset->delivered && upset->step == instance->run.step) {
        upset->before = fl_instance_read(instance, upset->buffer, upset->element);
        fl_instance_write(instance, upset->buffer, upset->element,
                          fl_fault_apply(upset->fault, upset->before));
        upset->delivered = true;
    }
}

static fl_ending advance(const fl_machine *machine, fl_instance *instance, size_t stop) {
    fl_stepper *run = &instance->run;
    bool more = true;
    while (more && run->step < stop && !run->launch_failure) {
        deliver(instance, instance == machine->primary ? machine->upset : NULL);
        more = instance->problem->kernel->step(run, instance->state);
        run->step++;
        if (machine->for_trials && fl_instance_went_wild(instance)) {
            return FL_CRASHED;
        }
    }
    if (run->launch_failure) {
        return FL_CRASHED;
    }
    if (run->stopped) {
        return FL_GAVE_UP;
    }
    if (!more) {
        return FL_FINISHED;
    }
    return run->step < machine->step_limit ? FL_RUNNING : FL_HUNG;
}

fl_ending fl_machine_advance(fl_machine *machine, size_t stop) {
    return advance(machine, machine->primary, stop);
}

static bool invariant_holds(fl_instance *instance) {
    return instance->problem->kernel->check(&instance->run, instance->state);
}

bool fl_machine_arm(fl_machine *machine) {
    return machine->guard != FL_BY_INVARIANT || invariant_holds(machine->primary);
}

static bool passes_check(fl_machine *machine, fl_ending ending, size_t stop) {
    if (machine->guard == FL_BY_INVARIANT) {
        return invariant_holds(machine->primary);
    }
    return advance(machine, machine->twin, stop) == ending &&
           fl_instances_agree(machine->primary, machine->twin);
}

static void roll_back(fl_machine *machine, bool to_snapshot) {
    fl_instance *const copies[] = {machine->primary, machine->twin};
    for (size_t i = 0; i < G_N_ELEMENTS(copies) && copies[i]; i++) {
        if (to_snapshot) {
            fl_instance_reload(copies[i], FL_INPUTS);
            fl_instance_copy(copies[i], machine->snapshot);
        } else {
            fl_instance_load(copies[i], &copies[i]->problem->start, FL_LIVE);
        }
    }
}

static fl_ending finish_protected(fl_machine *machine) {
    fl_instance *primary = machine->primary;
    for (bool just_checked = true;;) {
        const size_t good = primary->run.step;
        if (good == 0 && !fl_machine_arm(machine)) {
            return FL_ALARMED;
        }
        if (good > 0 && just_checked) {
            fl_instance_copy(machine->snapshot, primary);
        }
        const size_t stop =
            good + MIN(primary->problem->declared.check_every, machine->step_limit - good);
        const fl_ending ending = advance(machine, primary, stop);
        just_checked = ending == FL_CRASHED || passes_check(machine, ending, stop);
        if (machine->for_trials && fl_instance_went_wild(primary)) {
            return FL_CRASHED;
        }
        if (just_checked && ending != FL_RUNNING) {
            return ending;
        }
        if (!just_checked) {
            machine->first_alarm_step =
                machine->alarms ? machine->first_alarm_step : primary->run.step;
            if (++machine->alarms == MOST_ALARMS) {
                return FL_ALARMED;
            }
            roll_back(machine, machine->alarms == 1 && good > 0);
        }
    }
}

typedef struct {
    fl_machine *machine;
    bool protected;
    fl_ending ending;
} whole_run;

static void finish(void *data) {
    whole_run *run = data;
    run->ending = run->protected ? finish_protected(run->machine)
                                 : fl_machine_advance(run->machine, run->machine->step_limit);
}

fl_ending fl_machine_finish(fl_machine *machine, bool protected) {
    whole_run run = {machine, protected, FL_CRASHED};
    machine->alarms = 0;
    if (machine->for_trials && machine->primary->on_cpu) {
        fl_survive(finish, &run);
    } else {
        finish(&run);
    }
    return run.ending;
}
