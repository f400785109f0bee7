/*
 * Does one job of features.py through the C library.
 *
 * Usage: host run INPUT OUTPUT SECONDS NODE...
 *        host exchange INPUT OUTPUT MESSAGES
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wiretime.h"

/* Often enough that no inbox overflows. */
static const int STEPS = 200;

static int checked(int code) {
    if (code >= 0) return code;
    fprintf(stderr, "%s\n", wt_last_error());
    exit(2);
}

/* Takes every frame that reaches these nodes, and writes their number and the sum of their delays. */
static void run(FILE *output, double seconds, char **nodes) {
    double count = 0, delays = 0, values[8];
    wt_message message;
    for (int step = 1; step <= STEPS; step++) {
        checked(wt_advance(1, seconds * step / STEPS));
        for (char **node = nodes; *node; node++) {
            while (checked(wt_receive(1, *node, &message, values, 8)) == WT_OK) {
                /* A run leaves out its very last instant. */
                if (message.received < seconds) count++, delays += message.received - message.sent;
            }
        }
    }
    fprintf(output, "%.0f %.17g\n", count, delays);
}

/* Sends a value each millisecond, and adds up the values that arrive. */
static void exchange(FILE *output, int messages) {
    double value, sum = 0;
    wt_message message;
    for (int number = 0; number < messages; number++) {
        checked(wt_send(1, "f0", number * 1e-3, number));
        checked(wt_advance(1, (number + 1) * 1e-3));
        if (checked(wt_receive(1, "n1", &message, &value, 1)) == WT_OK) sum += value;
    }
    fprintf(output, "%.0f\n", sum);
}

int main(int count, char **words) {
    FILE *output = count > 4 ? fopen(words[3], "w") : NULL;
    if (!output) return 2;
    checked(wt_load(1, words[2]));
    checked(wt_start(1));
    if (strcmp(words[1], "run") == 0) {
        run(output, atof(words[4]), words + 5);
    } else {
        exchange(output, atoi(words[4]));
    }
    return fclose(output) ? 2 : 0;
}
