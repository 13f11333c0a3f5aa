/* What `quince run` gives OpenCL's ICD loader if Quince's OpenCL is not there. It has no platform,
 * so the program runs on no other driver unawares, and it says how to get one. */
#include <stdio.h>

__attribute__((constructor)) static void advise(void)
{
    fputs("quince: this copy of Quince has no OpenCL; run 'make opencl' in its source, or install "
          "the package quince-opencl\n",
          stderr);
}
