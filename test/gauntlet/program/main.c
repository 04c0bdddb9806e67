// Builds a process tree of a given shape: shape <name> <directory> [number]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "member.h"
#include "shape.h"

char** arguments;

long parameter(long fallback) {
  return arguments[3] ? atol(arguments[3]) : fallback;
}

static const Shape* findShape(const char* name) {
  const Shape* tables[] = {portableShapes, linuxShapes, behaviours, NULL};
  for (const Shape** table = tables; *table; table++) {
    for (const Shape* shape = *table; shape->name; shape++) {
      if (strcmp(shape->name, name) == 0) return shape;
    }
  }
  return NULL;
}

int main(int count, char** values) {
  const Shape* shape = count >= 3 ? findShape(values[1]) : NULL;
  if (!shape) {
    fputs("usage: shape <name> <directory> [number]\n", stderr);
    return 2;
  }
  arguments = values;
  beginTree(values[2]);
  shape->build();
  idle();
}
