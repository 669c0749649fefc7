/* Lua, running the script that is its argument or else one of tables, closures and strings. */
#include <stdio.h>
#include "lauxlib.h"
#include "lualib.h"

static const char workload[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local numbers, words, sum = {}, {}, 0.0\n"
    "for i = 1, 150000 do numbers[i] = i * 7919 % 100003 end\n"
    "table.sort(numbers, function(a, b) return a > b end)\n"
    "for i = 1, 100000 do words[#words + 1] = ('w%d'):format(i % 977):upper() end\n"
    "local _, sevens = table.concat(words, ' '):gsub('%d*7', '')\n"
    "for i = 1, 600000 do local p = {x = i, y = i / 2} sum = sum + math.sqrt(p.x + p.y) end\n"
    "print(fib(30), numbers[1], sevens, ('%.3f'):format(sum))\n";

int main(int argc, char **argv) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    int failed = argc > 1 ? luaL_dofile(state, argv[1]) : luaL_dostring(state, workload);
    if (failed) fprintf(stderr, "%s\n", lua_tostring(state, -1));
    lua_close(state);
    return failed;
}
