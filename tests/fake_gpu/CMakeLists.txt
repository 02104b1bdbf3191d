# Its name must not begin with VK_LAYER_qprof. With such a name in VK_INSTANCE_LAYERS, loader 1.4.341
# ignores QPROF=1.
add_library(VkLayer_fake_gpu MODULE
  clock.c commands.c layer.c memory.c objects.c physical_device.c present.c query.c queue.c
  settings.c shader.c sync.c)
target_link_libraries(VkLayer_fake_gpu PRIVATE new_vulkan_headers Threads::Threads)
target_link_options(VkLayer_fake_gpu PRIVATE LINKER:-z,nodelete)

# ThreadSanitizer does not see what a real GPU writes either.
target_compile_options(VkLayer_fake_gpu PRIVATE -fno-sanitize=thread)

configure_file(manifest.json ../share/vulkan/explicit_layer.d/VkLayer_fake_gpu.json COPYONLY)
