/* The entry points that the layer intercepts, and those that it only calls. From these tables come
 * the hooks' prototypes, the dispatch tables and the look-up by name. */
#pragma once

#include "common/sideband.h"
#include "util/vulkan_platforms.h"

/* Hooked besides SB_CALLS, but not shown as calls. */
#define OBJECT_HOOKS(X)                                                                            \
    X(GetDeviceProcAddr)                                                                           \
    X(DestroyDevice)                                                                               \
    X(GetDeviceQueue)                                                                              \
    X(GetDeviceQueue2)                                                                             \
    X(CreateFence)                                                                                 \
    X(DestroyFence)                                                                                \
    X(CreateSemaphore)                                                                             \
    X(DestroySemaphore)                                                                            \
    X(DestroyShaderModule)                                                                         \
    X(DestroyShaderEXT)                                                                            \
    X(DestroyPipeline)                                                                             \
    X(GetShaderModuleIdentifierEXT)                                                                \
    X(GetShaderModuleCreateInfoIdentifierEXT)                                                      \
    X(GetPastPresentationTimingGOOGLE)                                                             \
    X(GetPastPresentationTimingEXT)                                                                \
    X(SetDebugUtilsObjectNameEXT)                                                                  \
    X(QueueBeginDebugUtilsLabelEXT)                                                                \
    X(QueueEndDebugUtilsLabelEXT)                                                                  \
    X(QueueInsertDebugUtilsLabelEXT)

/* See hooks/action_commands.c. */
#define ACTION_HOOKS(X)                                                                            \
    X(CmdBlitImage)                                                                                \
    X(CmdBlitImage2)                                                                               \
    X(CmdBlitImage2KHR)                                                                            \
    X(CmdBuildAccelerationStructuresKHR)                                                           \
    X(CmdClearColorImage)                                                                          \
    X(CmdClearDepthStencilImage)                                                                   \
    X(CmdCopyAccelerationStructureKHR)                                                             \
    X(CmdCopyBuffer)                                                                               \
    X(CmdCopyBuffer2)                                                                              \
    X(CmdCopyBuffer2KHR)                                                                           \
    X(CmdCopyBufferToImage)                                                                        \
    X(CmdCopyBufferToImage2)                                                                       \
    X(CmdCopyBufferToImage2KHR)                                                                    \
    X(CmdCopyImage)                                                                                \
    X(CmdCopyImage2)                                                                               \
    X(CmdCopyImage2KHR)                                                                            \
    X(CmdCopyImageToBuffer)                                                                        \
    X(CmdCopyImageToBuffer2)                                                                       \
    X(CmdCopyImageToBuffer2KHR)                                                                    \
    X(CmdDispatch)                                                                                 \
    X(CmdDispatchBase)                                                                             \
    X(CmdDispatchBaseKHR)                                                                          \
    X(CmdDispatchIndirect)                                                                         \
    X(CmdFillBuffer)                                                                               \
    X(CmdPipelineBarrier)                                                                          \
    X(CmdPipelineBarrier2)                                                                         \
    X(CmdPipelineBarrier2KHR)                                                                      \
    X(CmdResolveImage)                                                                             \
    X(CmdResolveImage2)                                                                            \
    X(CmdResolveImage2KHR)                                                                         \
    X(CmdTraceRaysIndirect2KHR)                                                                    \
    X(CmdTraceRaysIndirectKHR)                                                                     \
    X(CmdTraceRaysKHR)                                                                             \
    X(CmdUpdateBuffer)

/* See hooks/draw_commands.c. */
#define DRAW_HOOKS(X)                                                                              \
    X(CmdPushConstants)                                                                            \
    X(CmdPushConstants2)                                                                           \
    X(CmdPushConstants2KHR)                                                                        \
    X(CmdPushDataEXT)                                                                              \
    X(CmdBindPipeline)                                                                             \
    X(CmdBindShadersEXT)                                                                           \
    X(CmdDraw)                                                                                     \
    X(CmdDrawIndexed)                                                                              \
    X(CmdDrawIndexedIndirect)                                                                      \
    X(CmdDrawIndexedIndirectCount)                                                                 \
    X(CmdDrawIndexedIndirectCountKHR)                                                              \
    X(CmdDrawIndirect)                                                                             \
    X(CmdDrawIndirectByteCountEXT)                                                                 \
    X(CmdDrawIndirectCount)                                                                        \
    X(CmdDrawIndirectCountKHR)                                                                     \
    X(CmdDrawMeshTasksEXT)                                                                         \
    X(CmdDrawMeshTasksIndirectCountEXT)                                                            \
    X(CmdDrawMeshTasksIndirectEXT)                                                                 \
    X(CmdDrawMultiEXT)                                                                             \
    X(CmdDrawMultiIndexedEXT)

/* Hooked only on a device whose command buffers can hold marks. */
#define COMMAND_HOOKS(X)                                                                           \
    ACTION_HOOKS(X)                                                                                \
    DRAW_HOOKS(X)                                                                                  \
    X(CreateImage)                                                                                 \
    X(DestroyImage)                                                                                \
    X(CreateImageView)                                                                             \
    X(DestroyImageView)                                                                            \
    X(EndCommandBuffer)                                                                            \
    X(CreateCommandPool)                                                                           \
    X(DestroyCommandPool)                                                                          \
    X(AllocateCommandBuffers)                                                                      \
    X(FreeCommandBuffers)                                                                          \
    X(BeginCommandBuffer)                                                                          \
    X(CmdExecuteCommands)                                                                          \
    X(CmdBeginDebugUtilsLabelEXT)                                                                  \
    X(CmdEndDebugUtilsLabelEXT)                                                                    \
    X(CmdInsertDebugUtilsLabelEXT)                                                                 \
    X(CreateRenderPass)                                                                            \
    X(CreateRenderPass2)                                                                           \
    X(CreateRenderPass2KHR)                                                                        \
    X(CmdBeginRenderPass)                                                                          \
    X(CmdBeginRenderPass2)                                                                         \
    X(CmdBeginRenderPass2KHR)                                                                      \
    X(CmdNextSubpass)                                                                              \
    X(CmdNextSubpass2)                                                                             \
    X(CmdNextSubpass2KHR)                                                                          \
    X(CmdEndRenderPass)                                                                            \
    X(CmdEndRenderPass2)                                                                           \
    X(CmdEndRenderPass2KHR)                                                                        \
    X(CmdBeginRendering)                                                                           \
    X(CmdBeginRenderingKHR)                                                                        \
    X(CmdEndRendering)                                                                             \
    X(CmdEndRenderingKHR)                                                                          \
    X(CmdEndRendering2EXT)                                                                         \
    X(CmdEndRendering2KHR)

#define UNHOOKED_FUNCTIONS(X)                                                                      \
    X(SetSwapchainPresentTimingQueueSizeEXT)                                                       \
    X(GetSwapchainTimingPropertiesEXT)                                                             \
    X(GetSwapchainTimeDomainPropertiesEXT)                                                         \
    X(CreateQueryPool)                                                                             \
    X(DestroyQueryPool)                                                                            \
    X(CreateBuffer)                                                                                \
    X(DestroyBuffer)                                                                               \
    X(GetBufferMemoryRequirements)                                                                 \
    X(BindBufferMemory)                                                                            \
    X(CmdResetQueryPool)                                                                           \
    X(CmdWriteTimestamp)                                                                           \
    X(CmdCopyQueryPoolResults)

/* Define X(name) first. */
#define X_NUMBERED(number, name) X(name)
#define ALWAYS_HOOKED SB_CALLS(X_NUMBERED) OBJECT_HOOKS(X)
#define DEVICE_FUNCTIONS ALWAYS_HOOKED COMMAND_HOOKS(X) UNHOOKED_FUNCTIONS(X)

#define INSTANCE_HOOKS(X)                                                                          \
    X(GetInstanceProcAddr)                                                                         \
    X(CreateInstance)                                                                              \
    X(DestroyInstance)                                                                             \
    X(CreateDevice)

#define PHYSICAL_DEVICE_HOOKS(X) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceFeatures2KHR)

#define SURFACE_HOOKS(X)                                                                           \
    X(CreateWaylandSurfaceKHR)                                                                     \
    X(CreateXcbSurfaceKHR)                                                                         \
    X(CreateXlibSurfaceKHR)                                                                        \
    X(DestroySurfaceKHR)

#define X(name) __typeof__(*(PFN_vk##name)0) qprof_##name;
PHYSICAL_DEVICE_HOOKS(X)
ALWAYS_HOOKED
COMMAND_HOOKS(X)
INSTANCE_HOOKS(X)
SURFACE_HOOKS(X)
#undef X

/* The next layer's functions. Those that it lacks are NULL, and then so is the hook. */
struct device_dispatch {
#define X(name) PFN_vk##name name;
    DEVICE_FUNCTIONS
#undef X
};
