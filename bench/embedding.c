/*
 * Passes messages over a bus and prints the CPU time of each in nanoseconds.
 *
 * Usage: embedding c|reply|fmu MESSAGES NODES [RESOURCES_URI GUID]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "wiretime.h"

void *fmi2Instantiate(const char *, int, const char *, const char *, const void *, int, int);
int fmi2ExitInitializationMode(void *);
int fmi2SetReal(void *, const unsigned *, size_t, const double *);
int fmi2SetInteger(void *, const unsigned *, size_t, const int *);
int fmi2GetReal(void *, const unsigned *, size_t, double *);
int fmi2DoStep(void *, double, double, int);

static const double PERIOD = 0.001;

/* With `reply`, each message is sent in the instant that the last arrives, which makes the network go back. */
static double through_c(int messages, int nodes, int reply) {
    double value, sum = 0, time = 0;
    wt_message message;
    wt_create(1, "csma-amp", nodes, reply ? "rate = '512kbit/s'" : NULL);
    for (int node = 1; node < nodes; node++) {
        char from[16], to[16];
        sprintf(from, "%d", node);
        sprintf(to, "%d", node + 1);
        wt_add_flow(1, from, from, to, "size = '512bit'");
    }
    wt_start(1);
    for (int n = 0; n < messages; n++) {
        wt_send(1, "1", time, n);
        wt_advance(1, time = (n + 1) * PERIOD);
        if (wt_receive(1, "2", &message, &value, 1) == WT_OK) sum += value;
    }
    return sum;
}

static double through_fmu(int messages, const char *resources, const char *guid) {
    const unsigned u = 3, send = 4, y = 5;
    void *fmu = fmi2Instantiate("bench", 1, guid, resources, NULL, 0, 0);
    double sum = 0;
    fmi2ExitInitializationMode(fmu);
    for (int n = 0; n < messages; n++) {
        double value = n;
        int count = n + 1;
        fmi2SetReal(fmu, &u, 1, &value);
        fmi2SetInteger(fmu, &send, 1, &count);
        fmi2DoStep(fmu, n * PERIOD, PERIOD, 1);
        if (fmi2GetReal(fmu, &y, 1, &value) == 0) sum += value;
    }
    return sum;
}

int main(int count, char **words) {
    int messages = atoi(words[2]);
    double sum = count > 4 ? through_fmu(messages, words[4], words[5])
                           : through_c(messages, atoi(words[3]), !strcmp(words[1], "reply"));
    if (sum != messages * (messages - 1.0) / 2) return fprintf(stderr, "values were lost: %s\n", wt_last_error()), 1;
    printf("%f\n", 1e9 * clock() / CLOCKS_PER_SEC / messages);
    return 0;
}
