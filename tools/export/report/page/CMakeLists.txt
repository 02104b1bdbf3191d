# Writes the page's parts as C arrays, in html_assets.inc.
find_file(D3_SCRIPT d3.min.js PATH_SUFFIXES share/nodejs/d3/dist
  DOC "d3.min.js of D3 5" NO_CMAKE_FIND_ROOT_PATH)

set(assets "")
function(embed name)
  set(bytes "")
  foreach(file ${ARGN})
    file(READ ${file} hex HEX)
    string(APPEND bytes ${hex} 0a)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  set(assets "${assets}static const unsigned char ${name}[] = {\n${bytes}0};\n" PARENT_SCOPE)
endfunction()

embed(page_body page.html)
embed(page_style page.css)
if(D3_SCRIPT)
  embed(page_library ${D3_SCRIPT})
  install(FILES /usr/share/doc/node-d3/copyright TYPE DOC RENAME LICENSE.d3 OPTIONAL)
else()
  message(WARNING "No D3 5 (on Debian: node-d3), so the HTML report will have no plots. "
    "Give the path of its d3.min.js as D3_SCRIPT.")
  embed(page_library)
endif()
# They make one script, in which each uses only those before it.
embed(page_script dom.js data.js links.js findings.js tables.js flame.js lanes.js frame.js
  differences.js range.js strips.js timeline.js main.js)
file(GENERATE OUTPUT html_assets.inc CONTENT "${assets}")
