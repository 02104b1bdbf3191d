/* Vulkan, plus the newer parts that the layer must handle when built on older headers: a game and
 * its driver may be years ahead of the distribution that built qprof. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan_core.h>

#ifndef VK_KHR_calibrated_timestamps
#define VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME "VK_KHR_calibrated_timestamps"
#endif

/* Older headers hide its name among the beta extensions. */
#define QUEUE_VIDEO_ENCODE_BIT 0x40

#ifndef VK_EXT_layer_settings
#define VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT ((VkStructureType)1000496000)
typedef enum {
    VK_LAYER_SETTING_TYPE_BOOL32_EXT,
    VK_LAYER_SETTING_TYPE_INT32_EXT,
    VK_LAYER_SETTING_TYPE_INT64_EXT,
    VK_LAYER_SETTING_TYPE_UINT32_EXT,
    VK_LAYER_SETTING_TYPE_UINT64_EXT,
    VK_LAYER_SETTING_TYPE_FLOAT32_EXT,
    VK_LAYER_SETTING_TYPE_FLOAT64_EXT,
    VK_LAYER_SETTING_TYPE_STRING_EXT,
} VkLayerSettingTypeEXT;
typedef struct {
    const char *pLayerName, *pSettingName;
    VkLayerSettingTypeEXT type;
    uint32_t valueCount;
    const void *pValues;
} VkLayerSettingEXT;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t settingCount;
    const VkLayerSettingEXT *pSettings;
} VkLayerSettingsCreateInfoEXT;
#endif

#ifndef VK_KHR_map_memory2
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkMemoryMapFlags flags;
    VkDeviceMemory memory;
    VkDeviceSize offset, size;
} VkMemoryMapInfoKHR;
typedef VkResult (*PFN_vkMapMemory2KHR)(VkDevice, const VkMemoryMapInfoKHR *, void **);
#endif

#ifndef VK_KHR_maintenance6
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkPipelineLayout layout;
    VkShaderStageFlags stageFlags;
    uint32_t offset, size;
    const void *pValues;
} VkPushConstantsInfoKHR;
typedef void (*PFN_vkCmdPushConstants2KHR)(VkCommandBuffer, const VkPushConstantsInfoKHR *);
#endif

#ifndef VK_EXT_descriptor_heap
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t offset;
    struct {
        const void *address;
        size_t size;
    } data;
} VkPushDataInfoEXT;
typedef void (*PFN_vkCmdPushDataEXT)(VkCommandBuffer, const VkPushDataInfoEXT *);
#endif

#ifndef VK_VERSION_1_4
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES ((VkStructureType)55)
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 features[21];
} VkPhysicalDeviceVulkan14Features;
typedef PFN_vkMapMemory2KHR PFN_vkMapMemory2;
typedef PFN_vkCmdPushConstants2KHR PFN_vkCmdPushConstants2;
#endif

#ifndef VK_KHR_maintenance5
#define VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470005)
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags64 flags;
} VkPipelineCreateFlags2CreateInfoKHR;
#endif

#ifndef VK_KHR_pipeline_binary
#define VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR ((VkStructureType)1000483002)
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t binaryCount;
    const void *pPipelineBinaries;
} VkPipelineBinaryInfoKHR;
#endif

#ifndef VK_EXT_shader_object
#define VK_OBJECT_TYPE_SHADER_EXT ((VkObjectType)1000482000)
#define VK_SHADER_CODE_TYPE_SPIRV_EXT 1
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags nextStage;
    uint32_t codeType;
    size_t codeSize;
    const void *pCode;
    const char *pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange *pPushConstantRanges;
    const VkSpecializationInfo *pSpecializationInfo;
} VkShaderCreateInfoEXT;
typedef VkResult (*PFN_vkCreateShadersEXT)(VkDevice, uint32_t, const VkShaderCreateInfoEXT *,
                                           const VkAllocationCallbacks *, VkShaderEXT *);
typedef void(VKAPI_PTR *PFN_vkCmdBindShadersEXT)(VkCommandBuffer, uint32_t,
                                                 const VkShaderStageFlagBits *,
                                                 const VkShaderEXT *);
typedef void (*PFN_vkDestroyShaderEXT)(VkDevice, VkShaderEXT, const VkAllocationCallbacks *);
#endif

#ifndef VK_EXT_frame_boundary
#define VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT 1
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT ((VkStructureType)1000375000)
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 frameBoundary;
} VkPhysicalDeviceFrameBoundaryFeaturesEXT;
#define VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT ((VkStructureType)1000375001)
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    uint64_t frameID;
    uint32_t imageCount;
    const VkImage *pImages;
    uint32_t bufferCount;
    const VkBuffer *pBuffers;
    uint64_t tagName;
    size_t tagSize;
    const void *pTag;
} VkFrameBoundaryEXT;
#endif

#ifndef VK_NV_low_latency2
#define VK_STRUCTURE_TYPE_LATENCY_SUBMISSION_PRESENT_ID_NV ((VkStructureType)1000505005)
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint64_t presentID;
} VkLatencySubmissionPresentIdNV;
#endif

#ifndef VK_KHR_present_id2
#define VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR ((VkStructureType)1000479001)
typedef VkPresentIdKHR VkPresentId2KHR;
#define VK_KHR_PRESENT_ID_2_EXTENSION_NAME "VK_KHR_present_id2"
#define VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_ID_2_KHR ((VkStructureType)1000479000)
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR ((VkStructureType)1000479002)
#define VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR 0x40
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentId2Supported;
} VkSurfaceCapabilitiesPresentId2KHR;
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentId2;
} VkPhysicalDevicePresentId2FeaturesKHR;
#endif

#ifndef VK_KHR_present_wait2
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint64_t presentId, timeout;
} VkPresentWait2InfoKHR;
typedef VkResult (*PFN_vkWaitForPresent2KHR)(VkDevice, VkSwapchainKHR,
                                             const VkPresentWait2InfoKHR *);
#endif

#ifndef VK_EXT_present_timing
#define VK_EXT_PRESENT_TIMING_EXTENSION_NAME "VK_EXT_present_timing"
#define VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT 0x200
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT ((VkStructureType)1000208000)
#define VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT ((VkStructureType)1000208001)
#define VK_STRUCTURE_TYPE_SWAPCHAIN_TIME_DOMAIN_PROPERTIES_EXT ((VkStructureType)1000208002)
#define VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT ((VkStructureType)1000208003)
#define VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT ((VkStructureType)1000208004)
#define VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT ((VkStructureType)1000208005)
#define VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT ((VkStructureType)1000208006)
#define VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT ((VkStructureType)1000208007)
#define VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT ((VkStructureType)1000208008)
#define VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT ((VkStructureType)1000208009)
#define VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT ((VkTimeDomainEXT)1000208000)
#define VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT ((VkTimeDomainEXT)1000208001)
#define VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT 0x4
#define VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_VISIBLE_BIT_EXT 0x8
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkSwapchainKHR swapchain;
    VkFlags presentStage;
    uint64_t timeDomainId;
} VkSwapchainCalibratedTimestampInfoEXT;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkSwapchainKHR swapchain;
} VkPastPresentationTimingInfoEXT;
typedef struct {
    VkFlags stage;
    uint64_t time;
} VkPresentStageTimeEXT;
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): Vulkan fixes the layout. */
typedef struct {
    VkStructureType sType;
    void *pNext;
    uint64_t presentId, targetTime;
    uint32_t presentStageCount;
    VkPresentStageTimeEXT *pPresentStages;
    VkTimeDomainEXT timeDomain;
    uint64_t timeDomainId;
    VkBool32 reportComplete;
} VkPastPresentationTimingEXT;
typedef struct {
    VkStructureType sType;
    void *pNext;
    uint64_t timingPropertiesCounter, timeDomainsCounter;
    uint32_t presentationTimingCount;
    VkPastPresentationTimingEXT *pPresentationTimings;
} VkPastPresentationTimingPropertiesEXT;
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentTiming, presentAtAbsoluteTime, presentAtRelativeTime;
} VkPhysicalDevicePresentTimingFeaturesEXT;
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 presentTimingSupported, presentAtAbsoluteTimeSupported, presentAtRelativeTimeSupported;
    VkFlags presentStageQueries;
} VkPresentTimingSurfaceCapabilitiesEXT;
typedef struct {
    VkStructureType sType;
    void *pNext;
    uint64_t refreshDuration, refreshInterval;
} VkSwapchainTimingPropertiesEXT;
typedef struct {
    VkStructureType sType;
    void *pNext;
    uint32_t timeDomainCount;
    VkTimeDomainEXT *pTimeDomains;
    uint64_t *pTimeDomainIds;
} VkSwapchainTimeDomainPropertiesEXT;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    uint64_t targetTime, timeDomainId;
    VkFlags presentStageQueries, targetTimeDomainPresentStage;
} VkPresentTimingInfoEXT;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t swapchainCount;
    const VkPresentTimingInfoEXT *pTimingInfos;
} VkPresentTimingsInfoEXT;
typedef VkResult (*PFN_vkSetSwapchainPresentTimingQueueSizeEXT)(VkDevice, VkSwapchainKHR, uint32_t);
typedef VkResult (*PFN_vkGetSwapchainTimingPropertiesEXT)(VkDevice, VkSwapchainKHR,
                                                          VkSwapchainTimingPropertiesEXT *,
                                                          uint64_t *);
typedef VkResult (*PFN_vkGetSwapchainTimeDomainPropertiesEXT)(VkDevice, VkSwapchainKHR,
                                                              VkSwapchainTimeDomainPropertiesEXT *,
                                                              uint64_t *);
typedef VkResult (*PFN_vkGetPastPresentationTimingEXT)(VkDevice,
                                                       const VkPastPresentationTimingInfoEXT *,
                                                       VkPastPresentationTimingPropertiesEXT *);
#endif

#ifndef VK_EXT_fragment_density_map_offset
typedef struct VkRenderingEndInfoEXT VkRenderingEndInfoEXT;
typedef void (*PFN_vkCmdEndRendering2EXT)(VkCommandBuffer, const VkRenderingEndInfoEXT *);
#endif

#ifndef VK_KHR_maintenance10
typedef PFN_vkCmdEndRendering2EXT PFN_vkCmdEndRendering2KHR;
#endif

/* Any handle as the sideband stores it. A non-dispatchable one is a pointer in 64-bit processes
 * and an integer in 32-bit ones. */
#define HANDLE_BITS(handle) ((uint64_t)(handle))
#define POINTER_BITS(pointer) ((uint64_t)(uintptr_t)(pointer))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
