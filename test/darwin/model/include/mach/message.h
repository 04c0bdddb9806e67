// Declared in xnu.h.
