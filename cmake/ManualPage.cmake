# Turns a page of docs/ into roff: cmake -DGO_MD2MAN=... -DSOURCE=... -DPAGE=... -DVERSION=... -P ManualPage.cmake
# No CMake list holds any of the text, which has semicolons and brackets.
cmake_minimum_required(VERSION 3.20)

# Moves the first cell of the table row in one variable to another.
function(take_cell row_variable cell_variable)
    if(NOT ${row_variable} MATCHES "^\\|([^|]*)(\\|.*)")
        message(FATAL_ERROR "${SOURCE}: a table's row has more cells than its header")
    endif()
    string(STRIP "${CMAKE_MATCH_1}" cell)
    set(${cell_variable} "${cell}" PARENT_SCOPE)
    set(${row_variable} "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# The first cell becomes a term, and the others its text, under their column's title if there are several.
function(row_as_item header row result)
    take_cell(header title)
    take_cell(row term)
    set(item "@TERM@${term}\n")
    if(header MATCHES "^\\|[^|]*\\|$")
        take_cell(row cell)
        string(APPEND item "@TEXT@${cell}\n")
    endif()
    set(marker @TEXT@)
    while(NOT row STREQUAL "|")
        take_cell(header title)
        take_cell(row cell)
        string(APPEND item "${marker}${title}: ${cell}\n")
        set(marker @LINE@)
    endwhile()
    set(${result} "${item}\n" PARENT_SCOPE)
endfunction()

file(READ ${SOURCE} text)

# Tables of sentences do not fit a terminal, and go-md2man 2.0.2 tears their rows apart. They become tagged lists.
string(REPLACE "\\|" "@BAR@" text "${text}")
while(text MATCHES "\n(\\|[^\n]*)\n\\|[-|: ]+\n((\\|[^\n]*\n)+)")
    set(table "${CMAKE_MATCH_0}")
    set(header "${CMAKE_MATCH_1}")
    set(rows "${CMAKE_MATCH_2}")
    set(items "\n")
    while(rows MATCHES "^([^\n]+)\n(.*)")
        set(rows "${CMAKE_MATCH_2}")
        row_as_item("${header}" "${CMAKE_MATCH_1}" item)
        string(APPEND items "${item}")
    endwhile()
    string(REPLACE "${table}" "${items}" text "${text}")
endwhile()
string(REPLACE "@BAR@" "|" text "${text}")

file(WRITE ${PAGE}.md "${text}")
execute_process(COMMAND ${GO_MD2MAN} -in ${PAGE}.md OUTPUT_VARIABLE roff COMMAND_ERROR_IS_FATAL ANY)

string(REGEX REPLACE "(\\.PP\n)?@TERM@" ".TP\n\\\\&" roff "${roff}")
string(REPLACE "@TEXT@" "\\&" roff "${roff}")
string(REPLACE "@LINE@" ".br\n" roff "${roff}")
# groff 1.23 has no font C on a terminal, and warns.
string(REPLACE "\\fC" "" roff "${roff}")
# A bare hyphen may be typeset as one that a shell does not take for an option's.
string(REGEX REPLACE "\\\\?-" "\\\\-" roff "${roff}")
string(TIMESTAMP date %Y-%m-%d UTC)
string(REGEX REPLACE "(\\.TH [^\n]*)" "\\1 ${date} \"rdmaname ${VERSION}\"\n.nh\n.ad l" roff "${roff}")
file(WRITE ${PAGE} "${roff}")
