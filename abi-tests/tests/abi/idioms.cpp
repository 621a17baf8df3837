#include "idioms.c"
