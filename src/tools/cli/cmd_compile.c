/* `quince compile`: hands over to the program that links Mesa's GLSL compiler. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/install.h"
#include "tools/cli/cli.h"

static int run(int argc, char **argv)
{
    char *path = qn_helper_path("quince-compile");

    (void)argc;
    if (!path)
        return qn_cli_error("out of memory");
    execv(path, argv);
    qn_cli_error("cannot start %s: %s (a build with GL=0 has no GLSL compiler)", path,
                 strerror(errno));
    free(path);
    return QN_EXIT_USAGE;
}

const struct qn_cli_command qn_cmd_compile = {
    .name = "compile",
    .summary = "Compile GLSL ES shaders to machine code",
    .help =
        "Usage: quince compile [OPTION...] FILE...\n\n"
        "Compiles GLSL ES 1.00, 3.00 or 3.10 shaders of up to 1 MiB, each on its own. No GPU is\n"
        "needed. FILE may be - for standard input.\n\n"
        "  -s, --stage STAGE   vertex, fragment or compute; by default .vert, .frag or .comp "
        "tells\n"
        "  -o, --output FILE   write there, and not to standard output\n"
        "      --asm           assembly text (the default)\n"
        "      --hex           the bytes in hexadecimal\n"
        "      --binary        the bytes themselves\n"
        "      --stats         size, instructions, registers and spills\n"
        "      --json          all of that, one line for each file; for a compute shader, the "
        "line\n"
        "                      is also a case for `quince exec`\n"
        "      --time          --json, with the CPU time of the GLSL front end and of the rest\n\n"
        "Fragment shaders:\n"
        "      --format NAME   of the colour attachments (default r8g8b8a8_unorm)\n"
        "      --samples N     1, 2 or 4\n"
        "      --blend         blend by source alpha\n\n"
        "Compute cases:\n"
        "      --groups X,Y,Z  how many workgroups to run (default 1)\n"
        "      --set NAME=VALUES\n"
        "                      fill a block, a storage binding or a uniform: 1,-2,0.5,0xff,64*0\n\n"
        "Examples:\n"
        "  quince compile --stats sky.vert sky.frag\n"
        "  quince compile --json --set 0=1,2,3,4 square.comp | quince exec -\n",
    .run = run,
};
