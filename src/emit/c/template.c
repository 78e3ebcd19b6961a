/* RapidIO register accesses, compiled by rioroute. C99, with no allocation and no library call.
 *
 * Fill in a `struct rioroute_bus`, and call `rioroute_replay` or `rioroute_replay_with`. To use
 * this file as its own header, define RIOROUTE_DECLARATIONS_ONLY before including it. To link
 * several such files, compile each with -Drioroute_replay=NAME, which renames both functions. */

#include <stddef.h>
#include <stdint.h>

/* The width of the device IDs that the fabric is set up for. */
//put id_bits

//if switches
/* The switch that an access is for. It is reached directly, as by I2C or JTAG.
 * The switches have these numbers:
//put switch_list
 */
struct rioroute_target {
    size_t number;
    uint16_t i2c_bus;
    uint8_t i2c_address; /* It has 7 bits, and is 0 if the fabric file gives none. */
};

//end
//if packets
struct rioroute_target {
    int is_local; /* The host's own registers: no packet is sent, and the rest is unused. */
    uint16_t id;
    uint8_t hops;
};

//end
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
    RIOROUTE_DONE,       /* The fabric is set up, less any optional devices that were skipped. */
    RIOROUTE_UNEXPECTED, /* The hardware is not as described. */
    RIOROUTE_TIMED_OUT,  /* A link did not come up. */
    RIOROUTE_BUS_FAILED  /* `write` failed, or `read` did three times. */
};

/* Why a device failed or was skipped. The two lowest bits are the status that it leads to. */
enum rioroute_cause {
    RIOROUTE_NO_FAULT = 0,
    RIOROUTE_NOT_AS_DESCRIBED = 1, /* It is another chip, or is cabled to another port. */
    RIOROUTE_NO_LINK = 2,          /* A link is down or stopped, as that of an empty slot is. */
    RIOROUTE_NO_ANSWER = 3,        /* `write` failed, or `read` did three times. */
    RIOROUTE_NOT_KEPT = 5,         /* A register did not read back as it was written. */
    RIOROUTE_CUT_OFF = 6           /* No way to it works, as when its card has been skipped. */
};

struct rioroute_fault {
    const char *device; /* Its name in the fabric file. */
    enum rioroute_cause cause;
    size_t step;                      /* The number in that step's comment. */
    uint32_t offset, expected, found; /* The register of that step, and its values. */
};

struct rioroute_job {
    int read_back; /* Set this to have each write read back and compared. */ //checks
    /* Called once for each device that is skipped, with the bus's context. It may be NULL. */
    void (*on_skip)(void *context, const struct rioroute_fault *fault);
    size_t skipped;              /* Set by the run: how many devices were skipped. */
    struct rioroute_fault fault; /* Set by the run: why the status is not RIOROUTE_DONE. */
};

#define RIOROUTE_PASTE(name, suffix) name##suffix
#define RIOROUTE_JOIN(name, suffix) RIOROUTE_PASTE(name, suffix)
#define rioroute_replay_with RIOROUTE_JOIN(rioroute_replay, _with)

/* Performs the steps, and stops at the first that fails on a device that is not optional. */
enum rioroute_status rioroute_replay_with(const struct rioroute_bus *bus, struct rioroute_job *job);

struct rioroute_failure {
    size_t step;    /* The number in that step's comment. */
    uint32_t found; /* What it read, if anything. */
};

/* The same, with no reading back and a shorter report. `failure` may be NULL. */
enum rioroute_status rioroute_replay(const struct rioroute_bus *bus,
                                     struct rioroute_failure *failure);

#ifndef RIOROUTE_DECLARATIONS_ONLY

#ifndef RIOROUTE_POLL_MICROSECONDS
//put wait
#endif

/* The tables are bytes, so they take the same room on every processor. These macros spell a number
 * out with its lowest byte first. An index numbers a form or a device, and a place is the position
 * of a step. */
#define RR_1(n) ((unsigned long)(n) & 0xff)
#define RR_2(n) RR_1(n), RR_1((unsigned long)(n) >> 8)
#define RR_3(n) RR_2(n), RR_1((unsigned long)(n) >> 16)
#define RR_4(n) RR_3(n), RR_1((unsigned long)(n) >> 24)
//put widths

/* The steps that make no access. */
enum {
    RR_IS_END, RR_IS_REPEAT_1, RR_IS_REPEAT_2, RR_IS_REPEAT_3, RR_IS_REPEAT_ON_TABLES, RR_IS_SERIES,
    RR_IS_AS_BEFORE, RR_IS_LOCAL, RR_IS_BY_SPARE_ID, RR_IS_BY_ID, RR_IS_OVER_LINK, RR_IS_IF_SKIPPED,
    RR_IS_AWAIT, RR_IS_THROUGH, RR_IS_WAY, RR_IS_SETTLE, RR_IS_CHECKPOINT, RR_FIRST_FORM
};
#define RR_END RR_INDEX(RR_IS_END)
/* Make the next 1, 2 or 3 accesses so many times. Their forms say how offset and value move on. */
#define RR_REPEAT(accesses, times) RR_INDEX(RR_IS_END + (accesses)), RR_2(times)
/* Repeat the next access, and do so on several tables that are `distance` bytes apart. */
#define RR_REPEAT_ON_TABLES(times, tables, distance) \
    RR_INDEX(RR_IS_REPEAT_ON_TABLES), RR_2(times), tables, RR_2((distance) / 4)
/* The next accesses are to one table. Each but the first is an RR_LIKEWISE, of the same form. */
#define RR_SERIES(accesses) RR_INDEX(RR_IS_SERIES), accesses
#define RR_LIKEWISE(offset, value) RR_1((offset) / 4), value
/* Perform the earlier steps from one place up to another, on the present device. */
#define RR_AS_BEFORE(from, to) RR_INDEX(RR_IS_AS_BEFORE), RR_PLACE(from), RR_PLACE(to)
/* Name the device that the following accesses are for. */
#define RR_LOCAL(device) RR_INDEX(RR_IS_LOCAL), RR_INDEX(device)
//if packets
#define RR_BY_SPARE_ID(device, hops) RR_INDEX(RR_IS_BY_SPARE_ID), RR_INDEX(device), hops
#define RR_BY_ID(device, id, hops) RR_INDEX(RR_IS_BY_ID), RR_INDEX(device), hops, RR_ID(id)
#define RR_SPARE_ID ((1ul << RIOROUTE_ID_BITS) - 1)
//end
//if skips
/* Leave the next access out if `other` is skipped. If the link fails, give `blamed` up. */
#define RR_OVER_LINK(other, blamed) RR_INDEX(RR_IS_OVER_LINK), RR_INDEX(other), RR_INDEX(blamed)
/* Make the next access only if the device is skipped. */
#define RR_IF_SKIPPED(device) RR_INDEX(RR_IS_IF_SKIPPED), RR_INDEX(device)
/* A device that several optional cards lead to is awaited until one of its ways has worked. A way
 * is jumped over if it goes through a device that is missing, or is no longer needed. In the end a
 * device that is still awaited is given up. */
#define RR_AWAIT(device) RR_INDEX(RR_IS_AWAIT), RR_INDEX(device)
#define RR_THROUGH(device, end) RR_INDEX(RR_IS_THROUGH), RR_INDEX(device), RR_PLACE(end)
#define RR_WAY(device, end) RR_INDEX(RR_IS_WAY), RR_INDEX(device), RR_PLACE(end)
#define RR_SETTLE(device) RR_INDEX(RR_IS_SETTLE), RR_INDEX(device)
/* Start again if a table that is written already leads to a device that has been skipped since. */
#define RR_CHECKPOINT RR_INDEX(RR_IS_CHECKPOINT)

enum {
    RR_OPTIONAL = 1, /* If it fails, it is skipped. */
    RR_NEEDED = 2,   /* If it is skipped, the status is not RIOROUTE_DONE. */
    RR_ON_CARD = 4   /* If it fails, the device in `behind` counts as failed too. */
};

static const struct rioroute_device {
    rioroute_index behind; /* The device that it is reached through, or else itself. */
    rioroute_index ports;  /* Its first entry in `rioroute_ports`. The next device's is the end. */
    uint8_t flags;
} rioroute_devices[] = {
//put devices
};

/* The switch ports that lead to a device that may be skipped. Its packets are dropped there. */
static const struct rioroute_port {
    rioroute_index device;
    uint8_t number;
} rioroute_ports[] = {
//put ports
};
//end

//if switches
static const struct rioroute_address {
    uint16_t bus;
    uint8_t address;
} rioroute_addresses[] = {
//put addresses
};

//end
/* The devices' names, 16 to a string, and their component tags. */
static const char *const rioroute_names[] = {
//put names
};
static const uint32_t rioroute_tags[] = {
//put tags
};

enum {
    RR_WRITE,
    RR_ATTEMPT, /* Write, and go on even if that fails. */
    RR_MODIFY,  /* Read, replace the bits of the mask, write. */
    RR_EXPECT,  /* Read, and fail unless equal under the mask. */
    RR_POLL,    /* The same, retried for RIOROUTE_POLL_MICROSECONDS. */
    RR_DELAY    /* Wait for `value` microseconds. */
};
enum {
    RR_READ_BACK = 1, /* When reading back, compare the register under the mask afterwards. */
    RR_CHECK = 2,     /* Make this access only when reading back. */
    RR_GIVES_ID = 4   /* The endpoint no longer answers to the spare ID afterwards. */
};
/* Where the value comes from. A list gives each round one item of 1 or 2 bytes, or four bytes. */
enum { RR_NUMBER, RR_TAG, RR_LIST_1, RR_LIST_2, RR_LIST_4 };
/* How the value names ports. `code` is an entry's value for a drop, or a mask's bit for port 0. */
enum { RR_NO_PORTS, RR_ENTRY, RR_FOUR_ENTRIES, RR_PORT_BITS };

/* What many accesses have in common. A step holds only its distances from `offset`, in words, and
 * from `value`, in units of 1 << `shift`. Each round of a repeat adds the strides to those. */
static const struct rioroute_form {
    uint32_t offset, value, mask;
    uint16_t offset_stride, value_stride;
    unsigned kind : 3, flags : 3, source : 3, offset_bytes : 2, value_bytes : 3;
    unsigned ports : 2, shift : 5, code : 10;
} rioroute_forms[] = {
//put forms
};

/* One macro for each form. It packs the offset and the value of an access. */
//put form_macros

/* The contents of the route tables. For a list, a step's value is the list's position here. */
#define RR_DIFFERENT(count) ((count) - 1)
#define RR_SAME(count) (0x80 + (count) - 1)
static const uint8_t rioroute_lists[] = {
//put lists
};

static const uint8_t rioroute_steps[] = {
//put steps
};

//if skips
enum {
    RR_SKIPPED = 1,
    RR_TOLD = 2,       /* `on_skip` has been called for it. */
    RR_AWAITED = 4,
    RR_WAY_FAILED = 8, /* The rest of its present way is left out. */
    RR_ROUTED_TO = 16, /* An entry or a mask that has been written leads to it. */
    RR_HAS_ID = 32,
    RR_MISSING = RR_SKIPPED | RR_WAY_FAILED
};

//end
struct rioroute_run {
    const struct rioroute_bus *bus;
    struct rioroute_job *job;
    size_t at, step; /* The places of the next byte, and of the present step. */
    size_t device;
    uint32_t offset, expected, found;
    struct rioroute_target target; //targets
//if skips
    size_t way; /* The device whose way is being tried. */
    /* It is volatile so that the compiler does not call `memset` to clear it. */
    volatile uint8_t state[RR_DEVICE_COUNT];
//end
};

static uint32_t rioroute_number(const uint8_t *bytes, unsigned count)
{
    uint32_t number = 0;

    while (count > 0)
        number = number << 8 | bytes[--count];
    return number;
}

static uint32_t rioroute_take(struct rioroute_run *run, unsigned count)
{
    run->at += count;
    return rioroute_number(&rioroute_steps[run->at - count], count);
}

static uint32_t rioroute_list_item(const uint8_t *list, unsigned size, uint32_t index)
{
    for (;;) {
        unsigned count = (*list & 0x7fu) + 1, stride = *list & 0x80u ? 0 : size;

        list++;
        if (index < count)
            return rioroute_number(list + index * stride, size);
        index -= count;
        list += stride ? count * size : size;
    }
}

static void rioroute_describe(const struct rioroute_run *run, size_t device,
                              enum rioroute_cause cause, struct rioroute_fault *fault)
{
    const char *name = rioroute_names[device / 16];

    for (device %= 16; device > 0; name++)
        device -= *name == 0;
    fault->device = name;
    fault->cause = cause;
    fault->step = run->step;
    fault->offset = run->offset;
    fault->expected = run->expected;
    fault->found = run->found;
}

//if skips
/* Whether a device, or any that it is behind, is in one of these states. */
static int rioroute_is(const struct rioroute_run *run, size_t device, unsigned states)
{
    while (!(run->state[device] & states) && rioroute_devices[device].behind != device)
        device = rioroute_devices[device].behind;
    return (run->state[device] & states) != 0;
}

static void rioroute_mark(struct rioroute_run *run, size_t device, unsigned set, unsigned clear)
{
    run->state[device] = (uint8_t)((run->state[device] & ~clear) | set);
}

/* Whether packets for this device have to be dropped. If not, it notes that a table leads to it. */
static int rioroute_drops(struct rioroute_run *run, size_t device)
{
    if (rioroute_is(run, device, RR_SKIPPED))
        return 1;
    rioroute_mark(run, device, RR_ROUTED_TO, 0);
    return 0;
}

/* Returns an entry or a mask without the ports that lead to skipped devices. */
static uint32_t rioroute_fence(struct rioroute_run *run, const struct rioroute_form *form,
                               uint32_t value)
{
    const struct rioroute_device *own = &rioroute_devices[run->device];
    size_t entry;

    for (entry = own[0].ports; form->ports != RR_NO_PORTS && entry < own[1].ports; entry++) {
        uint32_t port = rioroute_ports[entry].number, field = 0xff, drop = form->code;
        unsigned fields = form->ports == RR_FOUR_ENTRIES ? 4 : 1;

        if (form->ports == RR_ENTRY)
            field = 0xffff;
        if (form->ports == RR_PORT_BITS) {
            port = (port + drop) & 0x3ff;
            field = port = port < 32 ? (uint32_t)1 << port : 0;
            drop = 0;
        }
        for (; field != 0 && fields > 0; fields--, port <<= 8, field <<= 8, drop <<= 8)
            if ((value & field) == port && rioroute_drops(run, rioroute_ports[entry].device))
                value ^= port ^ drop;
    }
    return value;
}

/* Tries to go on without a device that has failed. Returns 0 if that is not allowed. */
static int rioroute_give_up(struct rioroute_run *run, size_t culprit, enum rioroute_cause cause)
{
    struct rioroute_job *job = run->job;
    size_t device = culprit;

    if (rioroute_devices[device].flags & RR_ON_CARD)
        device = rioroute_devices[device].behind;
    if (device == run->way && (cause == RIOROUTE_NO_LINK || cause == RIOROUTE_NO_ANSWER)) {
        rioroute_mark(run, device, RR_AWAITED | RR_WAY_FAILED, 0);
        return 1;
    }
    if (!(rioroute_devices[device].flags & RR_OPTIONAL) && cause != RIOROUTE_CUT_OFF)
        return 0;
    rioroute_mark(run, device, RR_SKIPPED, 0);
    for (device = 0; device < RR_DEVICE_COUNT; device++) {
        enum rioroute_cause own = device == culprit ? cause : RIOROUTE_CUT_OFF;
        struct rioroute_fault fault;

        if (run->state[device] & RR_TOLD || !rioroute_is(run, device, RR_SKIPPED))
            continue;
        rioroute_mark(run, device, RR_TOLD, 0);
        job->skipped++;
        if (rioroute_devices[device].flags & RR_NEEDED && job->fault.cause == RIOROUTE_NO_FAULT)
            rioroute_describe(run, device, own, &job->fault);
        rioroute_describe(run, device, own, &fault);
        if (job->on_skip)
            job->on_skip(run->bus->context, &fault);
    }
    return 1;
}

/* Goes back to the first step if a written table leads to a skipped device. Each new start has one
 * more device skipped, so there is an end to them. */
static void rioroute_checkpoint(struct rioroute_run *run)
{
    size_t device;

    for (device = 0; device < RR_DEVICE_COUNT; device++) {
        if (run->state[device] & RR_ROUTED_TO && run->state[device] & RR_TOLD) {
            rioroute_mark(run, device, 0, RR_ROUTED_TO);
            run->at = 0;
        }
    }
}

//end
/* Reads the register of the present step into `run->found`. Returns 0 on success. */
static int rioroute_read(struct rioroute_run *run, int tries)
{
    while (run->bus->read(run->bus->context,
                          run->target, //targets
                          run->offset, &run->found) != 0)
        if (--tries == 0)
            return -1;
    return 0;
}

/* Makes one access, with the offset and the value that are in `run`. */
static enum rioroute_cause rioroute_access(struct rioroute_run *run,
                                           const struct rioroute_form *form)
{
    const struct rioroute_bus *bus = run->bus;
    const unsigned kind = form->kind;
    uint32_t value = run->expected, left = kind == RR_DELAY ? value : RIOROUTE_POLL_MICROSECONDS;

    if (kind == RR_DELAY) {
        if (bus->delay)
            bus->delay(bus->context, left);
        while (!bus->delay && left-- > 0)
            (void)rioroute_read(run, 1);
        return RIOROUTE_NO_FAULT;
    }
    if (kind == RR_MODIFY) {
        if (rioroute_read(run, 3) != 0)
            return RIOROUTE_NO_ANSWER;
        value = (run->found & ~form->mask) | (value & form->mask);
    }
    if (kind <= RR_MODIFY) {
        if (bus->write(bus->context,
                       run->target, //targets
                       run->offset, value) != 0 && kind != RR_ATTEMPT)
            return RIOROUTE_NO_ANSWER;
        if (!(form->flags & RR_READ_BACK && run->job->read_back)) //checks
            return RIOROUTE_NO_FAULT;
    }
    for (;;) {
        const uint32_t pause = bus->delay ? 1000 : 1;

        if (rioroute_read(run, 3) != 0)
            return RIOROUTE_NO_ANSWER;
        if (((run->found ^ value) & form->mask) == 0)
            return RIOROUTE_NO_FAULT;
        if (kind != RR_POLL)
            return form->flags ? RIOROUTE_NOT_KEPT : RIOROUTE_NOT_AS_DESCRIBED;
        if (left == 0)
            return RIOROUTE_NO_LINK;
        if (bus->delay)
            bus->delay(bus->context, pause);
        left -= left < pause ? left : pause;
    }
}

/* Unpacks the access at `run->at` for one round of a repeat, and returns its form. */
static const struct rioroute_form *rioroute_unpack(struct rioroute_run *run, uint32_t round)
{
    const struct rioroute_form *form;
    uint32_t value;

    run->step = run->at;
    form = &rioroute_forms[rioroute_take(run, RR_INDEX_BYTES) - RR_FIRST_FORM];
    run->offset = rioroute_take(run, form->offset_bytes) + round * form->offset_stride;
    run->offset = form->offset + 4 * run->offset;
    value = rioroute_take(run, form->value_bytes) + round * form->value_stride;
    value = form->value + (value << form->shift);
    if (form->source == RR_TAG) {
        value = rioroute_tags[run->device];
    } else if (form->source != RR_NUMBER) {
        const uint8_t *list = &rioroute_lists[value];
        const unsigned items = form->source == RR_LIST_4 ? 4 : 1;
        unsigned item = items;

        for (value = 0; item > 0;)
            value = value << 8 | rioroute_list_item(list, form->source == RR_LIST_2 ? 2 : 1,
                                                    round * items + --item);
    }
    run->expected = value;
    return form;
}

/* Makes an unpacked access unless it is to be left out. Returns 0 if the run has to stop. */
static int rioroute_make(struct rioroute_run *run, const struct rioroute_form *form, size_t blamed)
{
    enum rioroute_cause cause;

//if checks
    if (form->flags & RR_CHECK && !run->job->read_back)
        return 1;
//end
//if skips
    if (rioroute_is(run, run->device, RR_MISSING))
        return 1;
    /* After a new start, skip the steps by the spare ID for an endpoint that has its ID. */ //packets
    if (run->target.id == RR_SPARE_ID && run->state[run->device] & RR_HAS_ID) //packets
        return 1; //packets
    if (form->flags & RR_GIVES_ID)
        rioroute_mark(run, run->device, RR_HAS_ID, 0);
    run->expected = rioroute_fence(run, form, run->expected);
//end
    run->found = 0;
    cause = rioroute_access(run, form);
    if (cause == RIOROUTE_NO_FAULT)
        return 1;
//if skips
    if (form->kind == RR_POLL && cause == RIOROUTE_NO_ANSWER)
        blamed = run->device;
    if (rioroute_give_up(run, blamed, cause))
        return 1;
//end
    rioroute_describe(run, blamed, cause, &run->job->fault);
    return 0;
}

/* Makes the accesses of a repeat or a series. Returns 0 if the run has to stop. */
static int rioroute_loop(struct rioroute_run *run, uint32_t code)
{
    const int is_series = code == RR_IS_SERIES, has_tables = code == RR_IS_REPEAT_ON_TABLES;
    const uint32_t rounds = is_series ? 1 : rioroute_take(run, 2);
    const uint32_t accesses = is_series ? rioroute_take(run, 1) : has_tables ? 1 : code;
    const uint32_t tables = has_tables ? rioroute_take(run, 1) : 1;
    const uint32_t distance = has_tables ? 4 * rioroute_take(run, 2) : 0;
    const size_t start = run->at;
    const struct rioroute_form *form = NULL;
    uint32_t table, round, index;

    for (table = 0; table < tables; table++) {
        for (round = 0; round < rounds; round++) {
            for (run->at = start, index = 0; index < accesses; index++) {
                if (is_series && index > 0) {
                    run->step = run->at;
                    run->offset = (run->offset & ~(uint32_t)0x3ff) + 4 * rioroute_take(run, 1);
                    run->expected = rioroute_take(run, 1);
                } else {
                    form = rioroute_unpack(run, round);
                    run->offset += table * distance;
                }
                if (!rioroute_make(run, form, run->device))
                    return 0;
            }
        }
    }
    return 1;
}

//if skips
/* Performs one of the steps that choose a way to a device. */
static void rioroute_branch(struct rioroute_run *run, uint32_t code, size_t device)
{
    const int is_awaited = (run->state[device] & (RR_SKIPPED | RR_AWAITED)) == RR_AWAITED;

    run->way = RR_DEVICE_COUNT;
    run->offset = run->expected = run->found = 0;
    if (code == RR_IS_AWAIT) {
        rioroute_mark(run, device, RR_AWAITED, 0);
    } else if (code == RR_IS_SETTLE) {
        if (is_awaited)
            (void)rioroute_give_up(run, device, RIOROUTE_CUT_OFF);
    } else {
        const size_t end = rioroute_take(run, RR_PLACE_BYTES);

        if (code == RR_IS_WAY && is_awaited) {
            rioroute_mark(run, device, 0, RR_AWAITED | RR_WAY_FAILED);
            run->way = device;
        } else if (code == RR_IS_WAY || rioroute_is(run, device, RR_SKIPPED | RR_AWAITED)) {
            run->at = end;
        }
    }
}

//end
/* Performs the step at `run->at`, which starts with `code`. Returns 0 if the run has to stop. */
static int rioroute_perform(struct rioroute_run *run, uint32_t code)
{
    size_t device;

    if (code >= RR_FIRST_FORM)
        return rioroute_make(run, rioroute_unpack(run, 0), run->device);
    run->step = run->at;
    run->at += RR_INDEX_BYTES;
    if (code <= RR_IS_SERIES)
        return rioroute_loop(run, code);
//if skips
    if (code == RR_IS_CHECKPOINT) {
        rioroute_checkpoint(run);
        return 1;
    }
//end
    device = rioroute_take(run, RR_INDEX_BYTES);
//if skips
    if (code == RR_IS_OVER_LINK) {
        const size_t blamed = rioroute_take(run, RR_INDEX_BYTES);
        const struct rioroute_form *form = rioroute_unpack(run, 0);

        return rioroute_is(run, device, RR_MISSING) || rioroute_make(run, form, blamed);
    }
    if (code == RR_IS_IF_SKIPPED) {
        const struct rioroute_form *form = rioroute_unpack(run, 0);

        return !rioroute_drops(run, device) || rioroute_make(run, form, run->device);
    }
    if (code >= RR_IS_AWAIT) {
        rioroute_branch(run, code, device);
        return 1;
    }
//end
    run->device = device;
//if switches
    run->target.number = device;
    run->target.i2c_bus = rioroute_addresses[device].bus;
    run->target.i2c_address = rioroute_addresses[device].address;
//end
//if packets
    run->target.is_local = code == RR_IS_LOCAL;
    run->target.hops = (uint8_t)rioroute_take(run, code != RR_IS_LOCAL);
    run->target.id = code == RR_IS_BY_SPARE_ID ? RR_SPARE_ID : 0;
    if (code == RR_IS_BY_ID)
        run->target.id = (uint16_t)rioroute_take(run, RIOROUTE_ID_BITS / 8);
//end
    return 1;
}

enum rioroute_status rioroute_replay_with(const struct rioroute_bus *bus, struct rioroute_job *job)
{
    struct rioroute_run run;
    size_t end = 0, resume = 0; /* Where an RR_AS_BEFORE ends, and where to go on then. */

    run.bus = bus;
    run.job = job;
    run.at = run.step = run.device = 0;
    run.offset = run.expected = run.found = 0;
    job->skipped = 0;
    rioroute_describe(&run, 0, RIOROUTE_NO_FAULT, &job->fault);
//if skips
    for (run.way = 0; run.way < RR_DEVICE_COUNT; run.way++)
        run.state[run.way] = 0;
//end
    for (;;) {
        uint32_t code;

        if (resume != 0 && run.at == end) {
            run.at = resume;
            resume = 0;
        }
        code = rioroute_number(&rioroute_steps[run.at], RR_INDEX_BYTES);
        if (code == RR_IS_AS_BEFORE) {
            size_t from;

            run.at += RR_INDEX_BYTES;
            from = rioroute_take(&run, RR_PLACE_BYTES);
            end = rioroute_take(&run, RR_PLACE_BYTES);
            resume = run.at;
            run.at = from;
        } else if (code == RR_IS_END || !rioroute_perform(&run, code)) {
            return (enum rioroute_status)(job->fault.cause & 3);
        }
    }
}

enum rioroute_status rioroute_replay(const struct rioroute_bus *bus,
                                     struct rioroute_failure *failure)
{
    struct rioroute_job job;
    enum rioroute_status status;

    job.read_back = 0; //checks
    job.on_skip = NULL;
    status = rioroute_replay_with(bus, &job);
    if (failure && status != RIOROUTE_DONE) {
        failure->step = job.fault.step;
        failure->found = job.fault.found;
    }
    return status;
}

#endif
