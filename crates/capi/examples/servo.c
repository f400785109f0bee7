/*
 * A servo controlled over a bus. The plant and the controller are this program's; the bus is wiretime's.
 *
 *   wiretime c-library sdk
 *   cc sdk/servo.c -Lsdk -lwiretime_capi -lm -Wl,-rpath,"$PWD/sdk" -o servo && ./servo
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "wiretime.h"

enum { BUS = 1, SAMPLES = 100 };
static const double PERIOD = 0.01, COMPUTE = 0.0005;

struct loop {
    int samples;
    double time, y, speed, u;    /* the plant, 1000 / (s^2 + s) */
    double derivative, previous; /* the controller */
};

static int check(int code) {
    if (code < 0) {
        fprintf(stderr, "wiretime: %s\n", wt_last_error());
        exit(1);
    }
    return code;
}

static void move_plant(struct loop *loop, double time) {
    double step = time - loop->time, drive = 1000 * loop->u, decay = exp(-step);
    loop->y += drive * step + (loop->speed - drive) * (1 - decay);
    loop->speed = drive + (loop->speed - drive) * decay;
    loop->time = time;
}

static double control(struct loop *loop, double y) {
    const double td = 0.04, n = 100;
    loop->derivative = td / (n * PERIOD + td) * (loop->derivative + n * (loop->previous - y));
    loop->previous = y;
    return 1 - y + loop->derivative;
}

/* Goes from event to event, its own and the network's, and prints each sample. */
static void run(struct loop *loop, int samples) {
    while (loop->samples < samples) {
        double sample_time = loop->samples * PERIOD, next, value;
        wt_message message;
        check(wt_next_event(BUS, &next));
        move_plant(loop, fmin(next, sample_time));
        check(wt_advance(BUS, loop->time));
        while (check(wt_receive(BUS, "3", &message, &value, 1)) == WT_OK)
            check(wt_send(BUS, "command", message.received + COMPUTE, control(loop, value)));
        while (check(wt_receive(BUS, "2", &message, &value, 1)) == WT_OK) loop->u = value;
        if (loop->time == sample_time) {
            printf("%.2f,%.9f\n", loop->time, loop->y);
            check(wt_send(BUS, "sample", loop->time + COMPUTE, loop->y));
            loop->samples++;
        }
    }
}

int main(void) {
    struct loop loop = {0}, saved_loop;
    wt_state *saved;

    check(wt_create(BUS, "csma-cd", 3, "rate = '80kbit/s', min_frame = '80bit'"));
    check(wt_add_flow(BUS, "sample", "2", "3", "size = '80bit'"));
    check(wt_add_flow(BUS, "command", "3", "2", "size = '80bit'"));
    check(wt_set(BUS, "node.2.receive_delay=0.5ms"));
    check(wt_start(BUS));

    puts("time_s,y");
    run(&loop, 5);
    saved_loop = loop;
    check(wt_save(BUS, &saved));
    run(&loop, SAMPLES);

    /* Time cannot go back, but a saved state can be restored. The same five rows follow as after the save. */
    if (wt_advance(BUS, saved_loop.time) == WT_PAST) fprintf(stderr, "as expected: %s\n", wt_last_error());
    check(wt_restore(BUS, saved));
    run(&saved_loop, 10);

    wt_free_state(saved);
    return check(wt_destroy(BUS));
}
