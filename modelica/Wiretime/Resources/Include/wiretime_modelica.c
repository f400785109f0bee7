/*
 * Joins the Modelica functions to wiretime's C library, and turns its failures into Modelica errors.
 *
 * The library is loaded when the simulation starts and is not linked, because the C compiler of a Modelica tool is
 * often not one that can link it: MinGW on Windows, or one built for an older C library on Linux.
 */
#ifndef WIRETIME_MODELICA_C
#define WIRETIME_MODELICA_C

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ModelicaUtilities.h"

#ifdef _WIN32
#include <windows.h>
#define WT_FILE "wiretime_capi.dll"
#define WT_OPEN(path) ((void *)LoadLibraryA(path))
#define WT_FIND(library, name) ((void *)GetProcAddress((HMODULE)(library), name))
#define WT_CAUSE "it is missing, or was built for another machine"
#else
#include <dlfcn.h>
#ifdef __APPLE__
#define WT_FILE "libwiretime_capi.dylib"
#else
#define WT_FILE "libwiretime_capi.so"
#endif
#define WT_OPEN(path) dlopen(path, RTLD_NOW)
#define WT_FIND dlsym
#define WT_CAUSE dlerror()
#endif

static void *wt_symbol(const char *name) {
    static void *library;
    void *symbol;
    if (!library) {
        char path[sizeof __FILE__ + sizeof "../Library/" WT_FILE];
        sprintf(path, "%.*s../Library/" WT_FILE, (int)(sizeof __FILE__ - sizeof "wiretime_modelica.c"), __FILE__);
        library = WT_OPEN(path);
        if (!library) ModelicaFormatError("Cannot load %s: %s. Run `wiretime modelica` to write it.", path, WT_CAUSE);
    }
    symbol = WT_FIND(library, name);
    if (!symbol) ModelicaFormatError("%s lacks %s. Run `wiretime modelica` again.", WT_FILE, name);
    return symbol;
}

#define WT_CALL(name, parameters, arguments)                                                  \
    do {                                                                                      \
        static int(*function) parameters;                                                     \
        if (!function) function = (int(*) parameters)wt_symbol("wt_modelica_" name);          \
        if (function arguments) ModelicaError(((const char *(*)(void))wt_symbol("wt_last_error"))()); \
    } while (0)

typedef const char *wt_text;

static void *wiretime_create(wt_text name, wt_text protocol, wt_text source, int nodes, wt_text names, wt_text settings) {
    double address, *handle;
    WT_CALL("create", (wt_text, wt_text, wt_text, int, wt_text, wt_text, double *),
            (name, protocol, source, nodes, names, settings, &address));
    handle = (double *)malloc(sizeof address);
    if (!handle) ModelicaError("Out of memory");
    *handle = address;
    return handle;
}

static double wiretime_address(void *handle) { return *(double *)handle; }

static void wiretime_destroy(void *handle) {
    if (handle) WT_CALL("destroy", (double), (wiretime_address(handle)));
    free(handle);
}

static int wiretime_declare(double address, wt_text name, int to, wt_text keys) {
    int number;
    WT_CALL("declare", (double, wt_text, int, wt_text, int *), (address, name, to, keys, &number));
    return number;
}

static double wiretime_send(double address, int number, double t, int reply, double delay, const double *u, size_t n) {
    double sends;
    WT_CALL("send", (double, int, double, int, double, const double *, size_t, double *),
            (address, number, t, reply, delay, u, n, &sends));
    return sends;
}

static void wiretime_run(double address, double t, const double *points, int n, double *now, double *deliveries) {
    WT_CALL("run", (double, double, const double *, size_t, double *, double *),
            (address, t, points, 2 * (size_t)n, now, deliveries));
}

static double wiretime_next_event(double address) {
    double t;
    WT_CALL("next_event", (double, double *), (address, &t));
    return t;
}

static void wiretime_receive(double address, int from, double *y, size_t n, int *count, double *total, double *delay) {
    WT_CALL("receive", (double, int, double *, size_t, int *, double *, double *),
            (address, from, y, n, count, total, delay));
}

#endif
