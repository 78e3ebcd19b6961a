/* Firmware that uses `rioroute_replay_with`, over the bus of firmware.c. Any argument makes it read
 * back. It reports on standard error, in lines of `skipped` or `failed`, the cause, the step and the
 * device. */

#define main released_main
int main(void);
#include "firmware.c"
#undef main

static void report(const char *word, const struct rioroute_fault *fault)
{
    fprintf(stderr, "%s %d %lu %s\n", word, (int)fault->cause, (unsigned long)fault->step,
            fault->device);
}

static void on_skip(void *context, const struct rioroute_fault *fault)
{
    (void)context;
    report("skipped", fault);
}

int main(int count, char **arguments)
{
    unsigned long waited = 0;
    struct rioroute_bus bus = {bus_read, bus_write, bus_delay, NULL};
    struct rioroute_job job = {0};
    enum rioroute_status status;

    (void)arguments;
    bus.context = &waited;
    job.read_back = count > 1;
    job.on_skip = on_skip;
    printf("id_bits %d\n", RIOROUTE_ID_BITS);
    answer(NULL);
    status = rioroute_replay_with(&bus, &job);
    if (status != RIOROUTE_DONE)
        report("failed", &job.fault);
    return (int)status;
}
