/* The driver for both interpreters, the one on Tenure and the stock one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

#define USAGE                                                   \
    "usage: %s [-v] [-W] [-e CODE]... [SCRIPT [ARGUMENT]...]\n" \
    "  -e CODE  run CODE first\n"                               \
    "  -v       print Lua's version\n"                          \
    "  -W       turn warnings on\n"                             \
    "A SCRIPT of - is standard input.\n"

typedef struct {
    int count;
    char **words;
    /* The script's index, or `count` if there is none. */
    int script;
} Command;

/* Finds the script, and says whether the options before it are sound. */
static int parse(Command *command) {
    int at = 1;
    for (; at < command->count && command->words[at][0] == '-' && command->words[at][1]; at++) {
        const char *word = command->words[at];
        if (!strcmp(word, "--")) {
            at++;
            break;
        }
        int is_sound = word[1] == 'e' ? word[2] || ++at < command->count
                                      : !strcmp(word, "-v") || !strcmp(word, "-W");
        if (!is_sound) {
            fprintf(stderr, "%s: '%s' %s\n", command->words[0], word,
                    word[1] == 'e' ? "needs code to run" : "is not an option");
            return 0;
        }
    }
    command->script = at;
    return command->count > 1;
}

static int add_traceback(lua_State *L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
    return 1;
}

/* Calls the chunk that has just been loaded with `status`. */
static void call(lua_State *L, int status, char **arguments, int count) {
    if (status != LUA_OK) lua_error(L);
    int handler = lua_gettop(L);
    luaL_checkstack(L, count + 1, "too many arguments");
    lua_pushcfunction(L, add_traceback);
    lua_insert(L, handler);
    for (int i = 0; i < count; i++) lua_pushstring(L, arguments[i]);
    if (lua_pcall(L, count, 0, handler) != LUA_OK) lua_error(L);
    lua_pop(L, 1);
}

static int run(lua_State *L) {
    const Command *command = lua_touserdata(L, 1);
    char **words = command->words;
    int script = command->script, has_script = script < command->count;
    luaL_openlibs(L);
    lua_newtable(L);
    for (int i = 0; i < command->count; i++) {
        lua_pushstring(L, words[i]);
        lua_rawseti(L, -2, has_script ? i - script : i);
    }
    lua_setglobal(L, "arg");

    for (int i = 1; i < script; i++) {
        if (words[i][1] == 'v') {
            puts(LUA_COPYRIGHT);
        } else if (words[i][1] == 'W') {
            lua_warning(L, "@on", 0);
        } else if (words[i][1] == 'e') {
            const char *code = words[i][2] ? words[i] + 2 : words[++i];
            call(L, luaL_loadbuffer(L, code, strlen(code), "=(command line)"), NULL, 0);
        }
    }
    if (has_script)
        call(L, luaL_loadfile(L, strcmp(words[script], "-") ? words[script] : NULL),
             words + script + 1, command->count - script - 1);
    return 0;
}

int main(int count, char **words) {
    Command command = {count, words, 0};
    if (!parse(&command)) {
        fprintf(stderr, USAGE, words[0]);
        return 2;
    }
    lua_State *L = luaL_newstate();
    if (!L) {
        fprintf(stderr, "%s: cannot create a Lua state\n", words[0]);
        return EXIT_FAILURE;
    }
    lua_pushcfunction(L, run);
    lua_pushlightuserdata(L, &command);
    int status = lua_pcall(L, 1, 0, 0);
    if (status != LUA_OK) fprintf(stderr, "%s: %s\n", words[0], lua_tostring(L, -1));
    lua_close(L);
    return status == LUA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
