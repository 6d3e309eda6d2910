// Recast's whole build with Habitat's default settings, as the baseline of scenes.py.
#include <Recast.h>

#include <vector>

// Returns the number of polygons. y is up.
extern "C" int build(const float* vertices, int vertex_count, const int* faces, int face_count) {
  const float cell = 0.05f, cell_height = 0.2f, slope = 45;
  const int height = 8, climb = 1, radius = 2;  // In cells: 1.5 m, 0.2 m and 0.1 m.
  float low[3], high[3];
  int width, depth;
  rcContext context(false);
  rcCalcBounds(vertices, vertex_count, low, high);
  rcCalcGridSize(low, high, cell, &width, &depth);
  std::vector<unsigned char> areas(face_count);
  auto& solid = *rcAllocHeightfield();
  auto& open = *rcAllocCompactHeightfield();
  auto& contours = *rcAllocContourSet();
  auto& polygons = *rcAllocPolyMesh();
  rcCreateHeightfield(&context, solid, width, depth, low, high, cell, cell_height);
  rcMarkWalkableTriangles(&context, slope, vertices, vertex_count, faces, face_count, areas.data());
  rcRasterizeTriangles(&context, vertices, vertex_count, faces, areas.data(), face_count, solid, climb);
  rcFilterLowHangingWalkableObstacles(&context, climb, solid);
  rcFilterLedgeSpans(&context, height, climb, solid);
  rcFilterWalkableLowHeightSpans(&context, height, solid);
  bool built = rcBuildCompactHeightfield(&context, height, climb, solid, open) &&
               rcErodeWalkableArea(&context, radius, open) && rcBuildDistanceField(&context, open) &&
               rcBuildRegions(&context, open, 0, 20 * 20, 20 * 20) &&
               rcBuildContours(&context, open, 1.3f, 240, contours) &&
               rcBuildPolyMesh(&context, contours, 6, polygons) &&
               rcBuildPolyMeshDetail(&context, polygons, open, 6 * cell, cell_height, *rcAllocPolyMeshDetail());
  return built ? polygons.npolys : 0;
}
