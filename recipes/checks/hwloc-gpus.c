/* Verifies that hwloc's ROCm SMI back end reports each GPU that HIP can use, at the same PCI address.
 * With -DPCI_ONLY, it is enough that hwloc reports the PCI device. */
#include <hip/hip_runtime_api.h>
#include <hwloc.h>
#include <stdio.h>
#include <string.h>

/* The partitions of a GPU differ only in the PCI function, so that is not compared. */
static hwloc_obj_t find_gpu(hwloc_topology_t topology, const hipDeviceProp_t *gpu) {
#ifdef PCI_ONLY
  return hwloc_get_pcidev_by_busid(topology, gpu->pciDomainID, gpu->pciBusID, gpu->pciDeviceID, 0);
#endif
  for (hwloc_obj_t device = NULL; (device = hwloc_get_next_osdev(topology, device));) {
    if (!device->subtype || strcmp(device->subtype, "RSMI") || device->parent->type != HWLOC_OBJ_PCI_DEVICE) continue;
    const struct hwloc_pcidev_attr_s *pci = &device->parent->attr->pcidev;
    if (pci->domain == gpu->pciDomainID && pci->bus == gpu->pciBusID && pci->dev == gpu->pciDeviceID) return device;
  }
  return NULL;
}

int main(void) {
  int count = 0;
  hipError_t status = hipGetDeviceCount(&count);
  if (status != hipSuccess || count < 1) {
    printf("HIP finds no GPU: %s\n", hipGetErrorName(status));
    return 1;
  }
  hwloc_topology_t topology;
  if (hwloc_topology_init(&topology) || hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL) ||
      hwloc_topology_load(topology)) {
    perror("hwloc");
    return 1;
  }
  for (int index = 0; index < count; index++) {
    hipDeviceProp_t gpu;
    hwloc_obj_t device = hipGetDeviceProperties(&gpu, index) == hipSuccess ? find_gpu(topology, &gpu) : NULL;
    if (!device) {
      printf("hwloc does not report GPU %d\n", index);
      return 1;
    }
    char cpus[256];
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
    printf("GPU %d is near CPUs %s\n", index, cpus);
  }
  hwloc_topology_destroy(topology);
  printf("hwloc reports every GPU\n");
  return 0;
}
