/*
 * Passes messages through an FMU and prints the CPU time of each in nanoseconds.
 *
 * Usage: fmu MESSAGES RESOURCES_URI GUID
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void *fmi2Instantiate(const char *, int, const char *, const char *, const void *, int, int);
int fmi2ExitInitializationMode(void *);
int fmi2SetReal(void *, const unsigned *, size_t, const double *);
int fmi2SetInteger(void *, const unsigned *, size_t, const int *);
int fmi2GetReal(void *, const unsigned *, size_t, double *);
int fmi2DoStep(void *, double, double, int);

static const double PERIOD = 0.001;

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
    if (count != 4) return 2;
    int messages = atoi(words[1]);
    double sum = through_fmu(messages, words[2], words[3]);
    if (sum != messages * (messages - 1.0) / 2) return fputs("values were lost\n", stderr), 1;
    printf("%f\n", 1e9 * clock() / CLOCKS_PER_SEC / messages);
    return 0;
}
