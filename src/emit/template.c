/* RapidIO register accesses, compiled by rioroute. C99, with no allocation and no library call.
 *
 * Fill in a `struct rioroute_bus`, and call `rioroute_replay`. To use this file as its own
 * header, define RIOROUTE_DECLARATIONS_ONLY before including it. To link several such files,
 * compile each with -Drioroute_replay=NAME. */

#include <stddef.h>
#include <stdint.h>

/* The width of the device IDs that the fabric is set up for. */
//id_bits

struct rioroute_target { //targets
    int is_local; /* The host's own registers: no packet is sent, and the rest is unused. */ //targets
    uint16_t id; //targets
    uint8_t hops; //targets
}; //targets
 //targets
/* Values are in the processor's byte order. `read` and `write` return 0 on success. */
struct rioroute_bus {
    int (*read)(void *context,
                struct rioroute_target target, //targets
                uint32_t offset, uint32_t *value);
    int (*write)(void *context,
                 struct rioroute_target target, //targets
                 uint32_t offset, uint32_t value);
    /* Called between the reads of a poll, and for a delay. If it is NULL, the time is spent on
     * reads, each of which counts as a microsecond. */
    void (*delay)(void *context, uint32_t microseconds);
    void *context;
};

enum rioroute_status {
    RIOROUTE_DONE,
    RIOROUTE_UNEXPECTED, /* The hardware is not as described. */
    RIOROUTE_TIMED_OUT,  /* A link did not come up. */
    RIOROUTE_BUS_FAILED  /* `write` failed, or `read` did three times. */
};

struct rioroute_failure {
    size_t step;    /* The number in that step's comment. The steps before it have run. */
    uint32_t found; /* What it read, if anything. */
};

/* Performs each step in turn, and stops at the first that fails. `failure` may be NULL. */
enum rioroute_status rioroute_replay(const struct rioroute_bus *bus,
                                     struct rioroute_failure *failure);

#ifndef RIOROUTE_DECLARATIONS_ONLY

enum {
    RIOROUTE_END,
    RIOROUTE_WRITE,
    RIOROUTE_MODIFY, /* Read, replace the bits of the mask, write. */
    RIOROUTE_EXPECT, /* Read, and stop unless equal under the mask. */
    RIOROUTE_POLL,   /* The same, retried for RIOROUTE_POLL_MICROSECONDS. */
    RIOROUTE_ATTEMPT, /* Write, and go on even if that fails. */
    RIOROUTE_DELAY,  /* Wait for `value` microseconds. */
    RIOROUTE_LOCAL = 0x80, //targets
};

static const struct rioroute_step {
    uint32_t offset, value, mask;
    uint8_t kind;
    uint8_t hops; //targets
    uint16_t id; //targets
} rioroute_steps[] = {
//steps

    {.kind = RIOROUTE_END},
};

#ifndef RIOROUTE_POLL_MICROSECONDS
//wait
#endif

static enum rioroute_status rioroute_perform(const struct rioroute_bus *bus,
                                             const struct rioroute_step *step, uint32_t *found)
{
    const uint32_t pause = bus->delay ? 1000 : 1;
    uint32_t left = RIOROUTE_POLL_MICROSECONDS;
    int kind = step->kind;
    struct rioroute_target target; //targets

    target.is_local = (kind & RIOROUTE_LOCAL) != 0; //targets
    target.id = step->id; //targets
    target.hops = step->hops; //targets
    kind &= ~RIOROUTE_LOCAL; //targets
 //targets
    if (kind == RIOROUTE_DELAY) {
        if (bus->delay)
            bus->delay(bus->context, step->value);
        for (left = bus->delay ? 0 : step->value; left > 0; left--)
            (void)bus->read(bus->context,
                            target, //targets
                            step->offset, found);
        return RIOROUTE_DONE;
    }
    while (kind != RIOROUTE_WRITE && kind != RIOROUTE_ATTEMPT) {
        int tries_left = 3;

        while (bus->read(bus->context,
                         target, //targets
                         step->offset, found) != 0)
            if (--tries_left == 0)
                return RIOROUTE_BUS_FAILED;
        if (kind == RIOROUTE_MODIFY)
            break;
        if (((*found ^ step->value) & step->mask) == 0)
            return RIOROUTE_DONE;
        if (kind == RIOROUTE_EXPECT)
            return RIOROUTE_UNEXPECTED;
        if (left == 0)
            return RIOROUTE_TIMED_OUT;
        if (bus->delay)
            bus->delay(bus->context, pause);
        left -= left < pause ? left : pause;
    }
    if (bus->write(bus->context,
                   target, //targets
                   step->offset, (*found & ~step->mask) | (step->value & step->mask)) != 0
        && kind != RIOROUTE_ATTEMPT)
        return RIOROUTE_BUS_FAILED;
    return RIOROUTE_DONE;
}

enum rioroute_status rioroute_replay(const struct rioroute_bus *bus,
                                     struct rioroute_failure *failure)
{
    size_t step;

    for (step = 0; rioroute_steps[step].kind != RIOROUTE_END; step++) {
        uint32_t found = 0;
        enum rioroute_status status = rioroute_perform(bus, &rioroute_steps[step], &found);

        if (status != RIOROUTE_DONE) {
            if (failure) {
                failure->step = step;
                failure->found = found;
            }
            return status;
        }
    }
    return RIOROUTE_DONE;
}

#endif
