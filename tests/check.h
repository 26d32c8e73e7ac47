/* The API's tests are plain programs, so that they also run on Windows and against the shared library as it ships. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
