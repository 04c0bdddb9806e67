// Each table ends with an empty entry. shapes.mjs says what the shapes are.
#pragma once

typedef struct {
  const char* name;
  void (*build)(void);
} Shape;

extern const Shape portableShapes[];
extern const Shape linuxShapes[];
extern const Shape behaviours[];

// The command line: program, shape, directory and an optional number.
extern char** arguments;
long parameter(long fallback);
