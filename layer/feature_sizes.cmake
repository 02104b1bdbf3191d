# Writes feature_sizes.inc, with X(sType, structure) for each feature structure in the Vulkan headers.
# The two names differ only in case and underscores.
function(write_feature_sizes header output)
  file(STRINGS ${header} structures REGEX "^typedef struct VkPhysicalDevice.*Features")
  foreach(line IN LISTS structures)
    string(REGEX MATCH "VkPhysicalDevice[A-Za-z0-9]+" structure "${line}")
    string(TOUPPER ${structure} key)
    set(structure_${key} ${structure})
  endforeach()

  # A provisional extension's type is under an #ifdef, though its structure may not be.
  file(STRINGS ${header} types
    REGEX "^#ifdef |^#endif|VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_.*FEATURES.* = [0-9]")
  foreach(line IN LISTS types)
    string(REGEX MATCH "PHYSICAL_DEVICE_[A-Z0-9_]+" type "${line}")
    string(REPLACE "_" "" key VK${type})
    if(line MATCHES "^#")
      string(COMPARE EQUAL "${line}" "#ifdef VK_ENABLE_BETA_EXTENSIONS" is_provisional)
    elseif(DEFINED structure_${key} AND NOT is_provisional)
      string(APPEND rows "X(${type}, ${structure_${key}})\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "${rows}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
endfunction()
