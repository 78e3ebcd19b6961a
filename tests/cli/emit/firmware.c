/* Stands in for firmware: its bus is the exec: protocol on standard input and output. */

#include <stdio.h>
#include <stdlib.h>

#define RIOROUTE_DECLARATIONS_ONLY
#include "fabric.c"

#ifdef ONE_SWITCH
#define TARGET
#define PRINT_TARGET() printf("0xff/0")
#elif defined OUT_OF_BAND
#define TARGET struct rioroute_target target,
#define PRINT_TARGET() printf("0x%02x/%d", target.i2c_address, target.i2c_bus)
#else
#define TARGET struct rioroute_target target,
#define PRINT_TARGET() \
    (target.is_local ? printf("local") : printf("0x%02x/%d", target.id, target.hops))
#endif

static int answer(uint32_t *value)
{
    char line[1024];

    fflush(stdout);
    if (!fgets(line, sizeof line, stdin) || line[0] == 'e')
        return -1;
    if (value)
        *value = (uint32_t)strtoul(line, NULL, 16);
    return 0;
}

static int bus_read(void *context, TARGET uint32_t offset, uint32_t *value)
{
    (void)context;
    printf("read ");
    PRINT_TARGET();
    printf(" 0x%06lx\n", (unsigned long)offset);
    return answer(value);
}

static int bus_write(void *context, TARGET uint32_t offset, uint32_t value)
{
    (void)context;
    printf("write ");
    PRINT_TARGET();
    printf(" 0x%06lx 0x%08lx\n", (unsigned long)offset, (unsigned long)value);
    return answer(NULL);
}

static void bus_delay(void *context, uint32_t microseconds)
{
    *(unsigned long *)context += microseconds;
}

int main(void)
{
    unsigned long waited = 0;
    struct rioroute_bus bus = {bus_read, bus_write, bus_delay, NULL};
    struct rioroute_failure failure = {0, 0};
    enum rioroute_status status;

    bus.context = &waited;
    printf("id_bits %d\n", RIOROUTE_ID_BITS);
    answer(NULL);
    status = rioroute_replay(&bus, &failure);
    fprintf(stderr, "step %lu found 0x%08lx waited %lu\n", (unsigned long)failure.step,
            (unsigned long)failure.found, waited);
    return (int)status;
}
