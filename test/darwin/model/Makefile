# Builds the macOS sources for Linux, over a model of the XNU calls that they make. It runs their
# logic; it cannot show that the model is right. From the top of the clone:
#   make -f test/darwin/model/Makefile OUT=<directory for PROCGUARD_BINARIES>
model := test/darwin/model
replaced := close dlsym fork getsid ioctl kill posix_spawn send sigaction waitid \
  tcflush unlockpt write \
  $(addprefix posix_spawn_file_actions_,init adddup2 addopen)

CXXFLAGS := -std=gnu++20 -fPIC -fvisibility=hidden -MMD -MP -Wall -Wno-subobject-linkage \
  -Inative -I$(model)/include -include $(model)/include/xnu.h -isystem node_modules/node-addon-api \
  -isystem node_modules/node-api-headers/include -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS \
  -DNODE_ADDON_API_CPP_EXCEPTIONS_ALL -DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS
LDFLAGS := $(addprefix -Xlinker --wrap=,$(replaced))

all: $(OUT)/procguard.node $(OUT)/procguard-keeper

# A folder compiles several times faster as one file. The arguments are a part, a folder, sources.
define unit
$(1) += $(OUT)/$(2)$(1).o
$(OUT)/$(2)$(1).o: $(3)
	@mkdir -p $$(@D)
	$$(CXX) $$(CXXFLAGS) $(addprefix -include ,$(filter-out $(lastword $(3)),$(3))) -c $(lastword $(3)) -o $$@
endef
units = $(foreach folder,$(sort $(dir $(2))),\
  $(eval $(call unit,$(1),$(folder),$(filter $(wildcard $(folder)*.cc),$(2)))))
$(foreach part,os addon keeper,\
  $(call units,$(part),$(shell node scripts/native-sources.cjs $(part) darwin)))
$(call units,os,$(wildcard $(model)/*.cc))

$(OUT)/procguard.node: $(os) $(addon)
	$(CXX) -shared -Wl,-z,nodelete $(LDFLAGS) $^ -o $@

$(OUT)/procguard-keeper: $(os) $(keeper)
	$(CXX) $(LDFLAGS) $^ -o $@

-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
